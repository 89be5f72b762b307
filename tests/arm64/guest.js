// Boots the system that scripts/arm64-guest built, and runs shell scripts in it as an ordinary user.
// It has no network device. Jobs and their results pass through a shared folder, and the console says when.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { after, before } from 'node:test';

import { scratch, sourceDir } from '../support/jitscope.js';
import { toolsDir } from '../support/runtimes.js';

const IMAGES = path.join(toolsDir, 'arm64-guest');
const CROSS_BUILD = path.join(sourceDir, 'build/arm64');
/** The kernel.perf_event_paranoid at which an ordinary user gets each sampler. Debian's default is 3. */
const PARANOIA = { perf: 2, ptrace: 3 };
export const SAMPLERS = Object.keys(PARANOIA);
/** About ten times what the longest file of tests takes. */
const LIMIT_SECONDS = 900;

const machine = (shared) => [
  ['-M', 'virt', '-cpu', 'max,pauth-impdef=on,pmu=on,sve=off', '-m', '2G'],
  // The guest's clock counts instructions, at 1 ns each, so load on the host does not change what a program gets
  // done in a second. It also lets an interrupt fall on any instruction, and not only on the first of a block.
  ['-icount', 'shift=0'],
  ['-nic', 'none', '-display', 'none', '-monitor', 'none', '-serial', 'stdio', '-no-reboot'],
  ['-kernel', `${IMAGES}/kernel`, '-initrd', `${IMAGES}/initramfs`, '-append', 'console=ttyAMA0 quiet panic=-1'],
  ['-drive', `file=${IMAGES}/root.img,format=raw,if=none,id=root,snapshot=on`, '-device', 'virtio-blk-device,drive=root'],
  ['-fsdev', `local,id=host,path=${shared},security_model=none`, '-device', 'virtio-9p-device,fsdev=host,mount_tag=host'],
].flat();

export class Guest {
  #shared = scratch();
  #jobs = 0;
  #console = [];
  #qemu;
  #lines;

  /** QEMU is ended after that many seconds, whatever it is doing. */
  async boot(limit) {
    fs.mkdirSync(path.join(this.#shared, 'inbox'));
    fs.copyFileSync(new URL('init.sh', import.meta.url), path.join(this.#shared, 'init.sh'));
    for (const name of ['jitscope', 'libjitscope-preload.so', 'libjitscope-java.so']) this.install(path.join(CROSS_BUILD, name));
    this.#qemu = spawn('timeout', [`${limit}`, 'qemu-system-aarch64', ...machine(this.#shared)]);
    this.#qemu.stderr.on('data', (text) => this.#console.push(text));
    this.#qemu.stdin.on('error', () => {});
    process.on('exit', () => this.stop());
    this.#lines = readline.createInterface(this.#qemu.stdout)[Symbol.asyncIterator]();
    await this.#says(/^ready$/);
  }

  stop() {
    this.#qemu.kill();
  }

  /** Copies a file or folder into /opt/test, which is on the guest's PATH, and returns its path there. */
  install(source, name = path.basename(source)) {
    fs.cpSync(source, path.join(this.#shared, 'inbox', name), { recursive: true });
    return `/opt/test/${name}`;
  }

  /** Cross-compiles a C program, with pointer authentication, and installs it. Returns the host's copy. */
  compile(source, ...flags) {
    const output = path.join(this.#shared, 'inbox', path.basename(source, '.c'));
    execFileSync('aarch64-linux-gnu-gcc', ['-O2', '-g', '-D_GNU_SOURCE', '-pthread', '-mbranch-protection=standard', ...flags, '-o', output, source]);
    return output;
  }

  /**
   * Runs a script under `sh -e` in a new directory, and asserts that it succeeds. Returns its `stdout` and `stderr`,
   * and `file(name)`, the host's path of a file that it left.
   */
  async run(script, sampler = 'perf') {
    const job = `job${++this.#jobs}`;
    const file = (name) => path.join(this.#shared, job, name);
    fs.mkdirSync(file(''));
    fs.writeFileSync(file('script'), script);
    this.#qemu.stdin.write(`${job} ${PARANOIA[sampler]}\n`);
    const [, status] = await this.#says(new RegExp(`finished ${job} with (\\d+)$`));
    const [stdout, stderr] = ['stdout', 'stderr'].map((name) => fs.readFileSync(file(name), 'utf8'));
    assert.equal(status, '0', `${script}\n${stdout}${stderr}`);
    return { stdout, stderr, file };
  }

  async #says(pattern) {
    for (;;) {
      const { value, done } = await this.#lines.next();
      assert.ok(!done, `the guest stopped, having said:\n${this.#console.join('\n')}`);
      this.#console.push(value);
      if (pattern.test(value)) return pattern.exec(value);
    }
  }
}

/** A guest for all the tests in a file. `prepare` gets it once it has booted. */
export function sharedGuest(prepare) {
  const guest = new Guest();
  before(async () => {
    await guest.boot(LIMIT_SECONDS);
    await prepare(guest);
  });
  after(() => guest.stop());
  return guest;
}

export const ownWorkload = (name) => path.join(sourceDir, 'tests/arm64/workloads', name);

/** A script that runs a command, and ends its input once `condition` succeeds or the command has ended. */
const withInputUntil = (condition, command) => `
  until [ -e ended ] || ${condition}; do sleep 0.2; done | { ${command} || echo $? >failed; touch ended; }
  [ ! -e failed ]`;

/**
 * Records a command that prints "warm" once the compilation whose symbol has `symbol` in it has run for a while, and then
 * runs until its input ends. Only that compilation is inspected. Returns the profile's path.
 */
export async function recordUntilInspected(guest, command, symbol, sampler) {
  const isIdle = 'grep -qs unix_stream /proc/$(pidof jitscope-names)/wchan';
  const isInspected = `{ grep -q warm stdout && ${isIdle} && sleep 0.3 && ${isIdle}; }`;
  const record = `JITSCOPE_SAVE_SYMBOL='${symbol}' jitscope record -- ${command}`;
  return (await guest.run(withInputUntil(isInspected, record), sampler)).file('jitscope.profile');
}

/** Counts a function of a command that runs until its input ends, and returns the JSON result. */
export async function countUntilDone(guest, name, command) {
  const count = `jitscope count --budget 120000 --duration 60 --report counts.json -f ${name} -- ${command}`;
  const { file } = await guest.run(withInputUntil("grep -q 'follows when the program ends' stderr", count));
  return JSON.parse(fs.readFileSync(file('counts.json'), 'utf8'));
}

/** Records with stacks, asserts that the right sampler was used, and returns the profile's path. */
export async function recordStacks(guest, command, sampler) {
  const { stderr, file } = await guest.run(`jitscope record -g -F 2000 -- ${command}`, sampler);
  assert.equal(/sampling with ptrace/.test(stderr), sampler === 'ptrace', stderr);
  return file('jitscope.profile');
}
