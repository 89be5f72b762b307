#include "support/scene.h"

#include "support/testing.h"

void scene_init(struct scene *scene, enum arch arch)
{
	*scene = (struct scene){.ingest = ingest_create("scene", &(struct open_options){0}),
	                        .arch = arch,
	                        .pid = SCENE_PID};
	scene->sink = ingest_sink(scene->ingest);
	scene->sink->machine(scene->sink, arch);
	scene->sink->counter(scene->sink, &(struct counter_event){"cpu-clock", 0, 999, true});
}

struct profile *scene_finish(struct scene *scene)
{
	return scene->profile = ingest_finish(scene->ingest);
}

void scene_deinit(struct scene *scene)
{
	int64_t by_function = 0, by_event = 0;
	for (uint32_t id = 0; id < scene->profile->function_count; id++)
		by_function += profile_function(scene->profile, id)->samples;
	vec_each(event, &scene->profile->events)
		by_event += event->samples;
	assert_int_equal(by_function, by_event);
	profile_destroy(scene->profile);
}

void scene_load(struct scene *scene, uint64_t time_ns, uint64_t address, const char *symbol,
                const uint8_t *bytes, size_t size)
{
	scene->sink->code_load(scene->sink,
	                       &(struct code_load_event){
				       time_ns, scene->pid, CODE_FROM_JITDUMP, scene->arch, address,
				       size, scene->code_index++, symbol, strlen(symbol), bytes});
}

void scene_map_line(struct scene *scene, uint64_t address, uint64_t size, const char *symbol)
{
	scene->sink->code_load(scene->sink, &(struct code_load_event){
						    0, scene->pid, CODE_FROM_PERF_MAP, ARCH_UNKNOWN,
						    address, size, -1, symbol, strlen(symbol)});
}

void scene_mapping(struct scene *scene, uint64_t time_ns, uint64_t address, uint64_t size,
                   const char *path)
{
	scene->sink->mapping(scene->sink,
	                     &(struct mapping_event){time_ns, scene->pid, address, size, 0, path});
}

void scene_fork(struct scene *scene, uint64_t time_ns, uint32_t child)
{
	scene->sink->task(scene->sink, &(struct task_event){TASK_FORK, time_ns, child, child,
	                                                    scene->pid, scene->pid});
}

void scene_exec(struct scene *scene, uint64_t time_ns)
{
	scene->sink->task(scene->sink, &(struct task_event){TASK_EXEC, time_ns, scene->pid,
	                                                    scene->pid, .name = "program"});
}

void scene_reading(struct scene *scene, uint64_t time_ns, uint64_t address, const uint8_t *bytes,
                   size_t size)
{
	uint8_t page[MEMORY_PAGE] = {0};
	memcpy(page + address % MEMORY_PAGE, bytes, size);
	scene->sink->memory(scene->sink, &(struct memory_event){time_ns, scene->pid,
	                                                        address - address % MEMORY_PAGE,
	                                                        MEMORY_PAGE, page});
}

void scene_stack(struct scene *scene, uint64_t time_ns, uint64_t ip, const uint64_t *callers,
                 size_t count)
{
	scene->sink->sample(scene->sink, &(struct sample_event){.time_ns = time_ns,
	                                                        .period = 1,
	                                                        .pid = scene->pid,
	                                                        .tid = scene->pid,
	                                                        .ip = ip,
	                                                        .callers = callers,
	                                                        .caller_count = (uint32_t)count});
}

void scene_sample(struct scene *scene, uint64_t time_ns, uint64_t ip)
{
	scene_stack(scene, time_ns, ip, NULL, 0);
}

const struct function *scene_function(struct scene *scene, const char *name)
{
	for (uint32_t id = 0; id < scene->profile->function_count; id++)
		if (!strcmp(profile_function(scene->profile, id)->id.name, name))
			return profile_function(scene->profile, id);
	return NULL;
}

static uint32_t compilation_id(struct scene *scene, const char *name, uint32_t index)
{
	const struct function *function = scene_function(scene, name);
	if (function && index <= function->compilation_count)
		return function->first_compilation + index - 1;
	fail_msg("%s has no compilation %u", name, index);
	return 0;
}

const struct compilation *scene_compilation(struct scene *scene, const char *name, uint32_t index)
{
	return profile_compilation(scene->profile, compilation_id(scene, name, index));
}

const struct code *scene_code(struct scene *scene, const char *name, uint32_t index)
{
	return profile_code(scene->profile, compilation_id(scene, name, index));
}

const char *scene_target(struct scene *scene, const char *name, uint32_t offset)
{
	const struct code *code = scene_code(scene, name, 1);
	for (size_t i = 0; i < code->target_count; i++)
		if (code->targets[i].offset == offset)
			return code->targets[i].name;
	return NULL;
}

const char *scene_warnings(struct scene *scene)
{
	AUTO_BUFFER struct buffer all = {0};
	vec_each(warning, &scene->profile->warnings)
		buffer_printf(&all, "%s\n", *warning);
	return profile_intern(scene->profile, buffer_text(&all));
}
