// Writes small shared libraries, with and without symbols and DWARF, into the given directory.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const source = fileURLToPath(new URL('../data/native_library.c', import.meta.url));
const common = ['-O2', '-shared', '-fPIC', '-nostdlib', '-Wl,-z,noseparate-code,-z,norelro'];

for (const flag of ['-gdwarf-4', '-gdwarf-5', '-s']) {
  const output = path.join(process.argv[2], `library${flag}.so`);
  execFileSync('gcc', [...common, flag, '-o', output, source]);
}
