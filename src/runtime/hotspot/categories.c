// HotSpot's own code and threads. The names are those of classes under src/hotspot/share, and of
// the stubs that it generates, in JDK 17 and 25.
#include "runtime/hotspot/hotspot.h"

#include "model/names/category.h"

static const struct category_patterns modules[] = {
	{CATEGORY_RUNTIME, PATTERNS("libjvm.so", "libjimage.so", "libjli.so", "libverify.so")},
	{CATEGORY_JIT, PATTERNS("libjvmcicompiler.so")},
	{CATEGORY_INSTRUMENTATION, PATTERNS("libjitscope-java*.so")},
	{0},
};

static const struct category_patterns functions[] = {
	// Allocation's slow path is among these, as it is for the other runtimes.
	{CATEGORY_GC,
         PATTERNS("G1[A-Z]*", "g1_*", "PS[A-Z][a-z]*", "ParallelScavengeHeap::*", "Z[A-Z][a-z]*::*",
                  "Shenandoah*", "DefNewGeneration::*", "TenuredGeneration::*", "SerialHeap::*",
                  "SerialFullGC::*", "GenCollectedHeap::*", "*MarkSweep::*", "CardTable*",
                  "OopOopIterate*", "ReferenceProcessor::*", "MemAllocator::*", "VM_G1*",
                  "VM_GenCollect*", "VM_Parallel*", "VM_Serial*")},
	{CATEGORY_JIT, PATTERNS("CompileBroker::*", "C2Compiler::*", "Compiler::*", "Compile::*",
                                "Compilation::*", "CompilationPolicy::*", "Phase[A-Z]*",
                                "Matcher::*", "Parse::*", "GraphKit::*", "GraphBuilder::*",
                                "LinearScan*", "LIR*", "ci[A-Z]*::*", "Deoptimization::*")},
	{CATEGORY_EXCEPTIONS,
         PATTERNS("java_lang_Throwable::*", "JVM_FillInStackTrace", "BacktraceBuilder::*",
                  "Exceptions::*", "*::handle_exception*", "*::exception_handler_for_*",
                  "*::raw_exception_handler_for_*", "SharedRuntime::compute_compiled_exc_handler",
                  "OptoRuntime::rethrow_C", "ExceptionBlob",
                  "java.lang.Throwable.fillInStackTrace")},
	{CATEGORY_INSTRUMENTATION,
         PATTERNS("JvmtiExport::post_compiled_method_load*", "JvmtiDeferredEvent::post*", "Jfr*",
                  "InterpreterRuntime::profile_method", "InterpreterRuntime::update_mdp_for_ret")},
	{0},
};

static const struct category_patterns threads[] = {
	{CATEGORY_GC, PATTERNS("GC Thread#*", "G1 *", "ParGC Thread*", "ZWorker*", "ZDriver*",
                               "ZDirector", "Shenandoah *")},
	{CATEGORY_JIT,
         PATTERNS("C1 CompilerThre*", "C2 CompilerThre*", "JVMCI*", "Sweeper thread")},
	{CATEGORY_INSTRUMENTATION, PATTERNS("JFR *")},
	{CATEGORY_RUNTIME, PATTERNS("VM Periodic Tas*", "Monitor Deflati*")},
	{0},
};

const struct category_rules hotspot_categories = {modules, functions, threads};
