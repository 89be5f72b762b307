// Compares the calls that jitscope names in .NET code with those that the JIT's own listings name.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { json, run, scratch } from './jitscope.js';
import { dotnet, dotnetEnvironment } from './runtimes.js';

/** The command that compiles C# files with the SDK's own compiler. */
export function cscCommand(major, sources, output, options = []) {
  const root = path.dirname(dotnet(major));
  const versionOf = (name) => path.join(root, name, fs.readdirSync(path.join(root, name))[0]);
  const references = ['System.Private.CoreLib', 'System.Runtime', 'System.Console']
    .map((name) => `-r:${versionOf('shared/Microsoft.NETCore.App')}/${name}.dll`);
  return [dotnet(major), `${versionOf('sdk')}/Roslyn/bincore/csc.dll`, '-nologo', '-optimize', `-out:${output}`, ...references, ...options, ...sources];
}

// The methods that implement helpers, or their later names, from coreclr/inc/jithelpers.h and vm/corelib.h.
const helperMethods = {
  ASSIGN_REF: 'JIT_WriteBarrier',
  CHECKED_ASSIGN_REF: 'JIT_CheckedWriteBarrier',
  ASSIGN_BYREF: 'JIT_ByRefWriteBarrier',
  ARRADDR_ST: 'StelemRef',
  LDELEMA_REF: 'LdelemaRef',
  ISINSTANCEOFARRAY: 'IsInstanceOfAny',
  CHKCASTARRAY: 'ChkCastAny',
  BULK_WRITEBARRIER: 'BulkMoveWithWriteBarrier',
  MEMZERO: 'ClearWithoutReferences',
  MEMCPY: 'Memmove',
  MEMSET: 'Fill',
  TYPEHANDLE_TO_RUNTIMETYPE: 'GetRuntimeTypeFromHandle',
  GETCURRENTMANAGEDTHREADID: 'get_CurrentManagedThreadId',
  POLL_GC: 'PollGC',
  MON_ENTER: 'Monitor:Enter',
  MON_EXIT: 'ExitIfLockTaken',
  NEWARR_1_OBJ: 'CORINFO_HELP_NEWARR_1_PTR',
};

/** "Type:Method", without type arguments, parameters or the return type. */
function plainName(name) {
  let plain = name.replaceAll('\\', '');
  for (let before; before !== plain; ) [before, plain] = [plain, plain.replace(/\[[^[\]]*\]/g, '')];
  return plain.replace('::', ':').replace(/\(.*/, '');
}

function isSameCallee(theirs, ours) {
  const renamed = theirs.replace('_GETGENERICS_', '_GET_').replace(/_GETSHARED_(?=.*_OPTIMIZED$)/, '_GETDYNAMIC_');
  if (renamed === ours) return true;
  const helper = /^CORINFO_HELP_(.*)/.exec(theirs)?.[1];
  // The class library calls some helpers' methods itself.
  if (!helper && ours.startsWith('CORINFO_HELP_')) return isSameCallee(ours, theirs);
  if (!helper) return plainName(theirs) === plainName(ours).replace(/^System.String:Ctor$/, 'System.String:.ctor');
  const letters = (text) => text.replaceAll('_', '').toLowerCase();
  return [helper, helperMethods[helper] ?? helper].some((method) => letters(`:${plainName(ours)}`).endsWith(letters(`:${method}`)) || plainName(ours).endsWith(`.${method}`));
}

/** The kind of a call and its callee, from its operand in a listing; null if that names nothing. */
function parseCall(operand) {
  const [, through, declared] = /^\[(r\w+|r\w+\+0x\w+)\](.*)/.exec(operand) ?? [];
  const name = declared ?? operand.replace(/^\[(.*)\]$/, '$1').replace(/^r\w+ ; /, '');
  if (name.startsWith('CORINFO_HELP_')) return { kind: 'helper', name };
  if (!name.includes('(')) return null;
  if (!through) return { kind: 'direct', name };
  return { kind: through === 'r11' ? 'interface' : /:Invoke\(/.test(name) ? 'delegate' : 'virtual', name };
}

/** The calls of each listing, by method and size. A key that several listings differ on gives null. */
function parseListings(text) {
  const listings = new Map();
  let open = 0;
  let current;
  for (const line of text.split('\n')) {
    const method = /; Assembly listing for method (.*)/.exec(line)?.[1];
    const size = /; Total bytes of code (\d+)/.exec(line)?.[1];
    const operand = /^\s+call\s+(.*\S)/.exec(line)?.[1];
    // Two threads that compile at once mix their lines.
    if (method) current = open++ ? null : { method, calls: [] };
    else if (operand) current?.calls.push(parseCall(operand));
    else if (size) {
      const key = current && `${plainName(current.method)} ${size}`;
      const differs = listings.has(key) && JSON.stringify(listings.get(key)) !== JSON.stringify(current.calls);
      if (current) listings.set(key, differs ? null : current.calls);
      [open, current] = [Math.max(open - 1, 0), null];
    }
  }
  return listings;
}

/** Records the command while the JIT lists all that it compiles. Returns the paths of both results. */
export function recordWithListings(command, env) {
  const [file, profile] = ['listings.txt', 'run.profile'].map((name) => path.join(scratch(), name));
  const settings = { ...dotnetEnvironment, DOTNET_JitDisasm: '*', DOTNET_JitStdOutFile: file, ...env };
  const { status, stderr } = run(['record', '-g', '-o', profile, '--', ...command], { env: settings });
  // With these settings .NET may crash after the program's work is done, also without jitscope.
  assert.ok([0, 128 + os.constants.signals.SIGSEGV].includes(status), stderr);
  return { file, profile };
}

/**
 * Compares the inspected x86-64 compilations of the hottest `limit` methods.
 * Returns {compilations, kinds: {KIND: {total, named}}, missed: [TEXT], wrong: [TEXT]}, and as `sampled` and
 * `inspected` the {compilations, samples} of those methods.
 */
export function compareWithListings({ profile, file }, limit = Infinity) {
  const listings = parseListings(fs.readFileSync(file, 'utf8'));
  const listed = new Set([...listings.keys()].map((key) => key.replace(/ \d+$/, '')));
  const isCompiled = (row) => row.compilations.some(({ tier, samples }) => samples && tier !== 'PreJIT' && tier !== 'native');
  const rows = json(['report', profile]).functions.filter((row) => isCompiled(row) && listed.has(plainName(row.name)));
  const result = { compilations: 0, kinds: {}, missed: [], wrong: [], sampled: { compilations: 0, samples: 0 }, inspected: { compilations: 0, samples: 0 } };
  for (const name of [...new Set(rows.map((row) => row.name))].slice(0, limit)) {
    for (const { compilation, instructions } of json(['annotate', profile, '-f', name, '--compilation', 'all']).compilations) {
      for (const tally of compilation.inspected ? [result.sampled, result.inspected] : [result.sampled]) {
        tally.compilations += compilation.samples > 0;
        tally.samples += compilation.samples;
      }
      const theirs = listings.get(`${plainName(name)} ${compilation.size}`);
      const ours = instructions.filter(({ text }) => text.startsWith('call'));
      if (!compilation.inspected || compilation.tier === 'PreJIT' || theirs?.length !== ours.length) continue;
      result.compilations++;
      theirs.forEach((call, i) => {
        if (!call) return;
        const counts = (result.kinds[call.kind] ??= { total: 0, named: 0 });
        const { target, offset } = ours[i];
        const place = `${call.kind} ${call.name} in ${name} [${compilation.tier}] at 0x${offset.toString(16)}`;
        counts.total++;
        if (!target || ours[i].target_from_stacks || /!sub_|^stub /.test(target)) result.missed.push(place);
        else if (isSameCallee(call.name, target)) counts.named++;
        else if (call.kind === 'direct' && /^(?!CORINFO_|JIT_)\w+$/.test(target)) result.missed.push(`${place}, shown as its C function ${target}`);
        else result.wrong.push(`${target}, not ${place}`);
      });
    }
  }
  return result;
}
