// V8's and Node's own code and threads. The names are those of classes under V8's src/, and of its
// builtins, as the symbols of Node 20 and 26 have them.
#include "runtime/v8/v8.h"

#include "model/names/category.h"

#define INTERNAL "v8::internal::"

// Besides V8, the file holds OpenSSL, zlib, ICU and libuv.
static const struct category_patterns modules[] = {
	{CATEGORY_NATIVE, PATTERNS("node", "nodejs", "libnode.so*", "d8")},
	{0},
};

static const struct category_patterns functions[] = {
	{CATEGORY_INSTRUMENTATION,
         PATTERNS(INTERNAL "*PerfJitLogger::*", INTERNAL "*PerfBasicLogger::*",
                  INTERNAL "V8FileLogger::*", INTERNAL "CodeEventLogger::*",
                  INTERNAL "ExternalLogEventListener::*", INTERNAL "LogFile::*",
                  INTERNAL "CpuProfiler::*", INTERNAL "ProfilerListener::*")},
	{CATEGORY_GC,
         PATTERNS(INTERNAL "*Scaveng*", INTERNAL "*Marking*", INTERNAL "*MarkCompact*",
                  INTERNAL "MinorMarkSweep*", INTERNAL "*Sweeper::*", INTERNAL "*Evacuat*",
                  INTERNAL "Heap::*Garbage*", INTERNAL "Heap::*Barrier*", INTERNAL "GCTracer::*",
                  INTERNAL "*PointersUpdating*", INTERNAL "RememberedSet*",
                  INTERNAL "*BodyDescriptor*", INTERNAL "WriteBarrier::*", INTERNAL "FreeList*",
                  INTERNAL "HeapAllocator::*Slow*", "heap::base::*", "cppgc::*",
                  "Builtins_RecordWrite*", "Builtins_EphemeronKeyBarrier*")},
	// Parsing and making bytecode count as compiling too.
	{CATEGORY_JIT,
         PATTERNS(INTERNAL "compiler::*", INTERNAL "maglev::*", INTERNAL "baseline::*",
                  INTERNAL "interpreter::Bytecode*Builder::*",
                  INTERNAL "interpreter::BytecodeGenerator::*", INTERNAL "Compiler::*",
                  INTERNAL "*CompilationJob::*", INTERNAL "Optimizing*", INTERNAL "Parser*",
                  INTERNAL "PreParser*", INTERNAL "Scanner::*", INTERNAL "parsing::*",
                  INTERNAL "Assembler::*", INTERNAL "MacroAssembler::*", INTERNAL "Deoptimizer::*",
                  INTERNAL "RegExpCompiler::*", INTERNAL "wasm::Liftoff*",
                  INTERNAL "Runtime_Compile*")},
	{CATEGORY_EXCEPTIONS,
         PATTERNS(INTERNAL "Isolate::*Throw*", INTERNAL "Isolate::UnwindAndFindHandler",
                  INTERNAL "Isolate::CaptureAndSetErrorStack", INTERNAL "ErrorUtils::*",
                  INTERNAL "Runtime_*Throw*", INTERNAL "Runtime_UnwindAndFindExceptionHandler")},
	{CATEGORY_INTERPRETER, PATTERNS("Builtins_Interpreter*", "Builtins_*Handler")},
	{CATEGORY_RUNTIME, PATTERNS("v8::*", "node::*", "Builtins_*")},
	{0},
};

// Node's worker threads both collect and compile, so their names say nothing.
const struct category_rules v8_categories = {modules, functions};
