import fs from 'node:fs';

/** Whether the process has a descriptor for a file whose path matches. */
export function hasOpen(pid, pattern) {
  const target = (fd) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return '';
    }
  };
  return fs.readdirSync(`/proc/${pid}/fd`).map(target).some((path) => pattern.test(path));
}
