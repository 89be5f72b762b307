import { Jitdump, saveFiles } from '../support/recordings.js';

const spoilt = Buffer.from('\x38\xc1\0\0\0\0\0\0\xe2\xa3\xfa\x5e\x98\x1e\x06\x05.js', 'latin1');

const dump = (options, lines) => new Jitdump(options)
  .lines({ address: 0x1000, ...lines })
  .load({ address: 0x1000, name: 'JS:*hot /srv/app/example.js:2:13', size: 16 })
  .load({ address: 0x2000, name: 'void [a] B::C(int32)[QuickJitted]', code: null, size: 99 })
  .move({ time: 20, from: 0x1000, to: 0x3000 })
  .record(3, 30);

saveFiles({
  v8: dump({}, { bias: 0x40, entries: [[0, 1, spoilt], [4, 2, spoilt]] }),
  early: dump({ bigEndian: true, tsc: true }, { columns: false, entries: [[0, 1, 'A.java'], [4, 2, Buffer.from([0xff])]] }),
}, process.argv[2]);
