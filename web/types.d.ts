// The data that src/render/html writes into a page. What is unknown is null or left out.

type Maybe<T> = T | null;

/** Percentages, one for each of the profile's `other_events`. */
type EventShares = Maybe<number>[];

interface PageData {
  command: 'report' | 'annotate' | 'diff' | 'compare' | 'inlining' | 'probes' | 'count';
  release: string;
  unfolded: boolean;
  by_total: boolean;
  /** The filter options of the command that made the page, by name. */
  filters: Record<string, Maybe<string>>;
  /** By how a tier's name starts. See src/model/names/tier.h. */
  tier_kinds: Record<string, string>;
  /** One, or the base and the new one. */
  profiles: ProfileData[];
  flame?: FlameData;
  /** The compilation that an annotation opens on, or that `probes` are about. */
  chosen?: number;
  diff?: DiffData;
  comparison?: ComparisonData;
  inlining?: InliningData;
  probes?: ProbeData;
}

/** `percent` is given only where it does not follow from the weight. */
type CompilationRow = [
  tier: Maybe<string>, samples: Maybe<number>, weight: Maybe<number>, percent: Maybe<number>, size: Maybe<number>,
  loaded: Maybe<number>, ended: Maybe<number>, endReason: Maybe<string>, endPlace: Maybe<string>,
];

type FunctionRow = [
  id: number, name: string, signature: Maybe<string>, module: Maybe<string>, position: Maybe<string>,
  runtime: Maybe<string>, samples: Maybe<number>, weight: Maybe<number>, totalWeight: Maybe<number>, percent: Maybe<number>,
  repeatedDeoptimizations: number, firstCompilation: number, hottest: number, compilations: CompilationRow[], role: string,
  cost?: Maybe<string>, events?: EventShares,
];

interface ProfileData {
  /** A sentence on each benchmark. */
  benchmarks: string[];
  name: string;
  samples: Maybe<number>;
  /** The sum of the samples' periods. Shares are of this. */
  weight: Maybe<number>;
  lost: Maybe<number>;
  cut_stacks: Maybe<number>;
  seconds: Maybe<number>;
  /** Such as "; only thread 12", or empty. */
  narrowing: string;
  has_stacks: boolean;
  threads: number;
  /** The ranking one, perhaps once for each kind of core. */
  events: string[];
  /** The same on both sides of a diff. */
  other_events: string[];
  /** Such as "; also about 900 page-faults (90 samples)", or empty. */
  event_totals: string;
  settings: [key: string, value: string][];
  warnings: string[];
  /** The block of code that holds each compilation. */
  code: Record<number, number>;
  function_count: number;
  /** This many of `functions` are in the table; the rest are only named elsewhere. */
  listed: number;
  functions: FunctionRow[];
  timeline?: TimelineData;
}

interface TimelineData {
  slices: number;
  functions: number;
  tiers: { name: Maybe<string>; weights: number[] }[];
  /** By compilation: a slice and its weight, in turn. */
  cells: Record<number, number[]>;
}

interface FlameData {
  omitted: number;
  /** By side. */
  totals: number[];
  /** The parent or -1; then for each side a compilation or -1, total weight and self weight; then, of one profile, the samples. */
  nodes: number[][];
  /** By side, then by node: an index into `inlined_names`. An inlined node's compilation is the one that holds it. */
  inlined: number[][];
  /** Null stands for the nodes that are not inlined. */
  inlined_names: Maybe<string>[];
}

/** The names are given only for a function that was never compiled on its own. */
type WrittenRow = [
  id: number, samples: number, weight: number, totalSamples: number, totalWeight: number, inlinedWeight: number,
  name?: string, signature?: Maybe<string>, module?: Maybe<string>, position?: Maybe<string>,
];

/** The block "written-SIDE": the sampled functions as written. See src/view/source/call_table.h. */
interface WrittenData {
  /** A weight. */
  inlining_unknown: number;
  functions: WrittenRow[];
  omitted_functions: number;
  /** Nanoseconds per operation, as they are shown. Empty unless the profile is of one benchmark. */
  costs: [id: number, self: string, total: string][];
  calls: [caller: number, callee: number, samples: number, weight: number, inlinedPercent: number, cost?: string][];
  omitted_calls: number;
  holders: [inlined: number, compilation: number, weight: number][];
}

/** The block "stacks-SIDE": a tree of all stacks without their recursion, by node. */
interface StackData {
  /** How many nodes earlier the parent is; 0 for a root. */
  up: number[];
  functions: number[];
  /** Self weights. */
  weights: number[];
}

interface Instruction {
  mnemonic: string;
  operands: string;
  offset?: number;
  label?: number;
  samples?: number;
  percent?: number;
  events?: EventShares;
  executions?: string;
  /** An instruction. */
  jump?: number;
  /** A compilation. */
  callee?: number;
  target?: string;
  blamed_for?: number;
  source?: number;
  /** One of the code's `lines`. */
  line?: number;
  /** The functions as written that it was inlined from. */
  inlined?: number[];
  /** It comes from the inlined function that was asked for. */
  marked?: boolean;
  padding?: boolean;
  /** Register families. */
  writes: number[];
  remark?: string;
  position?: string;
  /** Added by the page: the planned probes here. */
  probes?: string;
}

interface RemarkRow {
  kind: 'fold' | 'loop' | 'source' | 'gap' | 'callee' | 'decision';
  instruction: number;
  text?: string;
  count?: number;
  percent?: number;
  events?: EventShares;
  callee?: number;
}

/** A number is an instruction. */
type ListingRow = number | RemarkRow;

interface Block {
  first: number;
  count: number;
  percent?: number;
  loop?: number;
  throws?: boolean;
  guard?: boolean;
  padding?: boolean;
  exit?: string;
  edges: { to: number; taken?: boolean; guessed?: boolean; closes_loop?: boolean }[];
}

interface Loop {
  header: number;
  first: number;
  depth: number;
  parent?: number;
  percent?: number;
  instructions: number;
  guards: number;
}

/** Jumps to one instruction from one side. Lane 0 is nearest to the code. */
interface Arrow {
  lane: number;
  closes_loop?: boolean;
  to: number;
  from: number[];
}

interface Code {
  id: number;
  /** Why it could not be decoded. It then has no other member. */
  failure?: string;
  figures: string;
  /** Of the whole compilation, under one benchmark. */
  ns_per_op?: number;
  hottest?: number;
  summary: { topic: Maybe<string>; text: string; warns?: boolean; aside?: boolean; instruction?: number }[];
  instructions: Instruction[];
  /** The family of each spelling. */
  registers: Record<string, number>;
  rows: ListingRow[];
  unfolded_rows?: ListingRow[];
  arrows: Arrow[];
  unfolded_arrows?: Arrow[];
  blocks: Block[];
  loops: Loop[];
  source: { file: string; line: number; text: Maybe<string>; percent?: number }[];
  /** A heading for each source file, and their lines in order. */
  files: string[];
  lines: { file: number; number: number; text?: string; percent?: number; total_percent?: number; instructions?: number[] }[];
  bare_offsets: { offset: number; samples: number; percent?: number; events?: EventShares }[];
}

type RowKind = 'same' | 'renamed' | 'moved' | 'changed' | 'removed' | 'added';

interface DiffCell {
  /** Runs of text, each marked 0 for the same, 1 for renamed or 2 for changed. */
  runs: [text: string, mark: number][];
  offset?: number;
  percent?: number;
  events?: EventShares;
  executions?: number;
  loop?: number;
  label?: boolean;
}

interface DiffRow {
  kind: RowKind;
  differences: string[];
  cells: Maybe<DiffCell>[];
}

interface DiffFold {
  first: number;
  count: number;
  renamed: number;
  percent: Maybe<number>[];
}

/** How many instructions, guards, loads and so on, by the noun for one. */
type Figures = Record<string, number>;

interface DiffLoopSide {
  depth: number;
  header: Maybe<number>;
  percent: Maybe<number>;
  figures: Figures;
}

interface DiffDetails {
  id: number;
  sides: { text: string; figures: Figures }[];
  findings: { kind: 'heading' | 'detail' | 'caveat'; text: string }[];
  loops: Maybe<DiffLoopSide>[][];
  rows: DiffRow[];
  folds: DiffFold[];
}

interface DiffFunction {
  name: string;
  status: string;
  changed?: boolean;
  /** Its share moved by more than sampling alone would explain. */
  notable?: boolean;
  why_not_compared?: string;
  /** Its first finding. */
  headline?: string;
  sides: Maybe<[compilation: number, samples: Maybe<number>, percent: Maybe<number>, size: Maybe<number>, events?: EventShares]>[];
}

interface DiffData {
  whole_program: boolean;
  verdict: string;
  totals: string;
  warnings: string[];
  function_count: number;
  functions: DiffFunction[];
  /** The block that holds each function's DiffDetails. */
  details: Record<number, number>;
}

interface Measure {
  verdict: string;
  /** "slower", "noisy +12" and so on, or empty. */
  outcome: string;
  /** As text, then in percent. */
  change: string;
  interval: string;
  estimate: Maybe<number>;
  low: Maybe<number>;
  high: Maybe<number>;
  sides: { mean: string; values: Maybe<number>[] }[];
}

interface ComparisonData {
  legend: Maybe<string>;
  verdict: string;
  headline: string;
  reason: string;
  method: string;
  commands: string[];
  warnings: string[];
  measures: (Measure & { name: string })[];
  /** `id` is one of the diff's functions. */
  functions: (Measure & { id: number; label: string; shares_variant: boolean })[];
}

interface InliningFigures {
  /** The callee's own: from these calls or from all, as InliningData says. */
  samples: Maybe<number>;
  weight: Maybe<number>;
  /** A weight too. */
  beneath: Maybe<number>;
  dynamic: Maybe<number>;
  static: Maybe<number>;
}

interface InliningFailure extends InliningFigures {
  caller: Maybe<string>;
  callee: Maybe<string>;
  other_callees: number;
  reason: string;
  /** In words. */
  root: string;
  site: string;
  doubt: Maybe<string>;
  advice: Maybe<string>;
  /** Why it is ranked last. */
  demotion: Maybe<string>;
  compilation: Maybe<number>;
  offset: Maybe<number>;
}

interface InliningGroup extends InliningFigures {
  title: string;
  count: number;
  failures: number[];
}

interface InliningData {
  totals: string;
  notes: string[];
  samples_are_by_call: boolean;
  failure_count: number;
  failures: InliningFailure[];
  /** The one that it opens on. */
  grouping: string;
  groups: Record<string, InliningGroup[]>;
  history_count: number;
  histories: { function: number; text: string; warns: boolean }[];
}

interface ProbeData {
  name: string;
  subtitle: string;
  footnote: Maybe<string>;
  points: Code['summary'];
  /** One for each block, after one that holds the headings. */
  rows: { instruction: number; dim: boolean; cells: string[] }[];
  /** The probed ones, between instructions; null is outside the compilation. */
  edges: [from: Maybe<number>, to: Maybe<number>][];
}

/** What the page's own modules pass among themselves. */

type Child = Node | string | null | undefined | false | Child[];

interface KeyBinding {
  keys: string[];
  help: string;
  run: () => void;
}

interface View {
  element: HTMLElement;
  title?: string;
  keys?: KeyBinding[];
  /** Called once the element is in the document and has a size. */
  shown?: () => void;
  resized?: () => void;
  /** Where the Base and New buttons lead, in a view of one function. */
  counterpart?: (other: import('./data.js').Profile) => Promise<import('./route.js').RouteChanges>;
}

interface Column<Row> {
  key: string;
  title: string;
  /** A CSS grid track. */
  width: string;
  numeric?: boolean;
  hint?: string;
  value: (row: Row) => Maybe<string | number>;
  cell?: (row: Row) => Child;
}
