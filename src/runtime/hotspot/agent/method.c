#include "runtime/hotspot/agent/method.h"

#include "runtime/hotspot/spelling.h"

#include <stdlib.h>

void java_method_init(struct java_method *method, jvmtiEnv *jvmti, jmethodID id)
{
	*method = (struct java_method){.id = id};
	// The JVM frees this reference when the event ends.
	jclass holder;
	char *signature = NULL, *name = NULL, *descriptor = NULL, *file = NULL;
	if (!id || (*jvmti)->GetMethodDeclaringClass(jvmti, id, &holder) ||
	    (*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL))
		return;
	const char *class_name = signature + (*signature == 'L');
	if (!(*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL))
		method->symbol = java_spell_method(class_name, name, descriptor);
	if (!(*jvmti)->GetSourceFileName(jvmti, holder, &file))
		method->file = java_spell_source_path(class_name, file);
	if ((*jvmti)->GetLineNumberTable(jvmti, id, &method->line_count, &method->lines))
		method->line_count = 0;
	char *borrowed[] = {signature, name, descriptor, file};
	for (size_t i = 0; i < sizeof(borrowed) / sizeof(*borrowed); i++)
		(*jvmti)->Deallocate(jvmti, (unsigned char *)borrowed[i]);
}

void java_method_deinit(struct java_method *method, jvmtiEnv *jvmti)
{
	free(method->symbol);
	free(method->file);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)method->lines);
}

// The table is in no particular order. A method's entry has a negative index.
jint java_method_line(const struct java_method *method, jint bytecode_index)
{
	jlocation wanted = bytecode_index < 0 ? 0 : bytecode_index;
	const jvmtiLineNumberEntry *best = NULL;
	for (jint i = 0; i < method->line_count; i++) {
		const jvmtiLineNumberEntry *entry = &method->lines[i];
		if (entry->start_location <= wanted &&
		    (!best || entry->start_location > best->start_location))
			best = entry;
	}
	return best ? best->line_number : 0;
}
