// JVMs that write archives, old JDKs, and a JVM that is not HotSpot.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { compilationsOf, jdks, printedCompilations } from '../../support/java.js';
import { buildDir, scratch, workload } from '../../support/jitscope.js';
import { Session } from '../../support/recorder.js';
import { javaClasses, needs, toolsDir } from '../../support/runtimes.js';

const ARCHIVE = '-XX:ArchiveClassesAtExit=app.jsa';
const EXAMPLE = ['-Xbatch', '-cp', 'app.jar', 'Brief'];

/** Runs a script, in which $0 is `java` and $@ the example, with and without jitscope. */
function recordLikePlainRun(java, script) {
  const [plain, session] = [new Session(), new Session()];
  execFileSync(path.join(path.dirname(java), 'jar'), ['cf', 'app.jar', '-C', javaClasses('brief-java'), 'Brief.class'], { cwd: plain.cwd });
  fs.cpSync(plain.cwd, session.cwd, { recursive: true });
  const words = ['-c', script, java, ...EXAMPLE];
  const expected = spawnSync('sh', words, { cwd: plain.cwd, encoding: 'utf8' });
  assert.equal(expected.status, 0, expected.stdout + expected.stderr);
  const { stdout, stderr } = session.record(['--', 'sh', ...words]);
  // The JVM's messages hold times and sizes.
  const masked = (text) => text.replace(/^jitscope: .*\n/gm, '').replace(/\d+(?=\.\d+s\]| bytes)|\d+s\]/g, 'N');
  assert.deepEqual([stdout, stderr].map(masked), [expected.stdout, expected.stderr].map(masked));
  assert.deepEqual(session.files(), [...plain.files(), 'jitscope.profile'].sort());
  assert.ok(plain.files().some((name) => /^app\.(jsa|aot)$/.test(name)));
  return session;
}

for (const [major, way, script] of [
  [17, 'an option', `"$0" ${ARCHIVE} "$@"`],
  [17, 'an argument file', `echo ${ARCHIVE} >options; "$0" @options "$@"`],
  [17, 'a flags file', `echo ${ARCHIVE.slice('-XX:'.length)} >flags; "$0" -XX:Flags=flags "$@"`],
  [17, 'JAVA_TOOL_OPTIONS', `JAVA_TOOL_OPTIONS="${ARCHIVE} $JAVA_TOOL_OPTIONS" "$0" "$@"`],
  [25, 'JDK_JAVA_OPTIONS', `JDK_JAVA_OPTIONS='-XX:+AutoCreateSharedArchive -XX:SharedArchiveFile=app.jsa' "$0" "$@"`],
  [17, '-Xshare:dump', 'echo Brief >list; "$0" -Xshare:dump -XX:SharedClassListFile=list -XX:SharedArchiveFile=app.jsa -cp app.jar && "$0" "$@"'],
  [25, '-XX:AOTCacheOutput', '"$0" -XX:AOTCacheOutput=app.aot "$@" && "$0" -XX:AOTMode=on -XX:AOTCache=app.aot "$@"'],
]) {
  const [, java, available] = jdks.find(([version]) => version === major);
  test(`JDK ${major}: an archive asked for by ${way} is written, and methods have tiers`, available, () => {
    const session = recordLikePlainRun(java, script);
    assert.ok(compilationsOf(session, 'Brief.mix').some(({ compilation }) => compilation.tier === 'C2'));
  });
}

for (const [major, java, available] of jdks) {
  test(`JDK ${major}: each linker of method handles has the name and parameters that the JVM prints`, available, () => {
    // A profile leaves out functions without samples, so this reads the agent's dump. Running a source file needs many linkers.
    const directory = scratch();
    const agent = `-agentpath:${path.join(buildDir, 'libjitscope-java.so')}=${directory}`;
    const source = path.join(scratch(), 'Joins.java');
    fs.writeFileSync(source, 'class Joins { public static void main(String[] a) throws Exception { System.err.print(a.length + "" + 1.5 * a.length); Thread.sleep(500); } }');
    const stdout = execFileSync(java, [agent, '-XX:TieredStopAtLevel=1', '-XX:+PrintCompilation', source], { encoding: 'utf8', stdio: 'pipe' });
    const printed = [...stdout.matchAll(/MethodHandle::(linkTo\w+|invokeBasic)\((\w*)\)/g)].map(([, name, types]) => `${name}/${types.length}`);
    const dump = fs.readFileSync(path.join(directory, fs.readdirSync(directory).find((name) => name.endsWith('.dump'))), 'latin1');
    const written = [...dump.matchAll(/MethodHandle\.(linkTo\w+|invokeBasic)\(([^)]*)\)/g)].map(([, name, types]) => `${name}/${types.split(',').filter(Boolean).length}`);
    assert.ok(new Set(written.map((linker) => linker.split('/')[0])).size >= 3, written.join());
    assert.deepEqual(written.filter((linker) => !printed.includes(linker)), []);
  });
}

for (const [major, home] of [[8, 'jdk8'], [11, 'jdk11/lib/jvm']]) {
  const java = path.join(toolsDir, home, 'bin/java');
  test(`JDK ${major}: compilations have the tiers and ids that the JVM prints`, needs(fs.existsSync(java), `JDK ${major}`), () => {
    const session = new Session();
    execFileSync('javac', ['-g', '--release', '8', '-d', session.root, workload('brief-java/Brief.java')]);
    const { stdout } = session.record(['--', java, '-Xbatch', '-XX:+PrintCompilation', '-cp', session.root, 'Brief']);
    for (const [method, tiers] of [['mix', /C1.*C2$/], ['osr', /C2 OSR/]]) {
      const found = compilationsOf(session, `Brief.${method}`).map(({ compilation }) => [compilation.code_index, compilation.tier]);
      assert.deepEqual(found, printedCompilations(stdout, `Brief::${method}`));
      assert.match(found.join(), tiers);
    }
  });
}

const [[, java17, has17]] = jdks;
const includes = ['include', 'include/linux'].map((name) => `-I${path.join(java17, '../..', name)}`);

test("a stand-in for OpenJ9: its compile_info is not read as HotSpot's", has17, () => {
  const directory = scratch();
  execFileSync('cc', [...includes, '-o', 'jvm', workload('c/other_jvm.c'), '-ldl'], { cwd: directory });
  const { status, pid } = spawnSync(path.join(directory, 'jvm'), [path.join(buildDir, 'libjitscope-java.so'), directory]);
  assert.equal(status, 0);
  assert.ok(fs.readFileSync(path.join(directory, `jit-${pid}.dump`)).includes('unknown.method()\0\x90\xc3', 'latin1'));
});

for (const [major, java, available] of jdks) {
  test(`JDK ${major}: a JVM that a program embeds has tiers, and prints nothing of ours`, available, () => {
    const session = new Session();
    const host = path.join(session.root, 'host');
    execFileSync('cc', [...includes, '-o', host, workload('c/embeds_jvm.c'), '-ldl']);
    const library = path.join(java, '../../lib/server/libjvm.so');
    const { stdout, stderr } = session.record(['--', host, library, `-Djava.class.path=${javaClasses('brief-java')}`, 'Brief']);
    assert.equal(stdout, 'true\n');
    assert.match(stderr, /^(jitscope: .*\n)+$/);
    assert.ok(compilationsOf(session, 'Brief.mix').some(({ compilation }) => compilation.tier === 'C2'));
  });
}
