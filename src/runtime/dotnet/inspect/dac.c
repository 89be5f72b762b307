#include "runtime/dotnet/inspect/dac.h"

#include "base/alloc.h"
#include "runtime/dotnet/inspect/dac_search.h"

#include <dlfcn.h>
#include <string.h>

enum {
	NOT_IMPLEMENTED = (int32_t)0x80004001,
	NO_INTERFACE = (int32_t)0x80004002,
	FAILED = (int32_t)0x80004005,
	MACHINE_X86_64 = 0x8664,
	MACHINE_ARM64 = 0xaa64,
	PROCESS_ATTACH = 1,
	MAX_HEAPS = 1024,
	OLDEST_GENERATION = 2,
	SEGMENT_IS_READ_ONLY = 1,
};

// Places in the interfaces' tables of methods.
enum slot {
	QUERY_INTERFACE = 0,
	RELEASE = 2,
	FLUSH = 3, // IXCLRDataProcess
	GET_APP_DOMAIN_LIST = 5, // ISOSDacInterface, as are all the rest.
	GET_ASSEMBLY_LIST = 9,
	GET_MODULE_DATA = 13,
	GET_ASSEMBLY_MODULE_LIST = 15,
	GET_IL_FOR_MODULE = 16,
	GET_METHOD_DESC_DATA = 20,
	GET_CODE_HEADER_DATA = 26,
	GET_JIT_HELPER_FUNCTION_NAME = 28,
	GET_METHOD_TABLE_DATA = 37,
	GET_METHOD_TABLE_FIELD_DATA = 39,
	GET_GC_HEAP_DATA = 46,
	GET_GC_HEAP_LIST = 47,
	GET_GC_HEAP_DETAILS = 48,
	GET_GC_HEAP_STATIC_DATA = 49,
	GET_HEAP_SEGMENT_DATA = 50,
	GET_DOMAIN_LOCAL_MODULE_DATA_FROM_MODULE = 57,
};

_Static_assert(sizeof(struct dac_module) == 0xa0 && sizeof(struct dac_class) == 0x48 &&
                       sizeof(struct dac_method) == 0x98,
               "as dacprivate.h asserts");

struct guid {
	uint32_t first;
	uint16_t second, third;
	uint8_t rest[8];
};

static const struct guid data_target_id = {
	0x3e11ccee, 0xd08b, 0x43e5, {0xaf, 0x01, 0x32, 0x71, 0x7a, 0x64, 0xda, 0x03}};
static const struct guid process_id = {
	0x5c552ab6, 0xfc09, 0x4cb3, {0x8e, 0x36, 0x22, 0xfa, 0x03, 0xc7, 0x98, 0xb7}};
static const struct guid sos_id = {
	0x436f00f2, 0xb42a, 0x4b9f, {0x87, 0x0c, 0xe7, 0x3d, 0xb6, 0x6a, 0xe9, 0x30}};

// Every argument of the methods used is an integer or a pointer. On both architectures those go in
// registers, and a method ignores the ones that it does not take.
struct interface {
	int32_t (*const *methods)(struct interface *, uint64_t, uint64_t, uint64_t, uint64_t,
	                          uint64_t, uint64_t);
};

// It is also the ICLRDataTarget through which the DAC reads, so the table comes first.
struct dac {
	const struct data_target_methods *methods;
	struct target *target;
	uint64_t runtime_base;
	struct interface *process, *sos;
	bool is_stale;
};

static bool invoke(struct interface *object, enum slot slot, const uint64_t arguments[6])
{
	return object && !object->methods[slot](object, arguments[0], arguments[1], arguments[2],
	                                        arguments[3], arguments[4], arguments[5]);
}

#define ask(object, slot, ...) invoke(object, slot, (const uint64_t[6]){__VA_ARGS__})
#define AT(pointer) ((uintptr_t)(pointer))

static int32_t query_interface(struct dac *dac, const struct guid *id, void **out)
{
	*out = memcmp(id, &data_target_id, sizeof(*id)) ? NULL : dac;
	return *out ? 0 : NO_INTERFACE;
}

static uint32_t count_reference(struct dac *dac)
{
	return 1;
}

static int32_t get_machine_type(struct dac *dac, uint32_t *out)
{
	*out = target_arch(dac->target) == ARCH_ARM64 ? MACHINE_ARM64 : MACHINE_X86_64;
	return 0;
}

static int32_t get_pointer_size(struct dac *dac, uint32_t *out)
{
	*out = sizeof(uint64_t);
	return 0;
}

static int32_t get_image_base(struct dac *dac, const uint16_t *name, uint64_t *out)
{
	*out = dac->runtime_base;
	return 0;
}

static int32_t read_virtual(struct dac *dac, uint64_t address, void *out, uint32_t size,
                            uint32_t *done)
{
	bool is_read = target_read(dac->target, address, out, size);
	if (done)
		*done = is_read ? size : 0;
	return is_read ? 0 : FAILED;
}

static int32_t refuse(struct dac *dac)
{
	return NOT_IMPLEMENTED;
}

static const struct data_target_methods {
	__typeof__(query_interface) *query_interface;
	__typeof__(count_reference) *add_reference, *release;
	__typeof__(get_machine_type) *get_machine_type, *get_pointer_size;
	__typeof__(get_image_base) *get_image_base;
	__typeof__(read_virtual) *read_virtual;
	__typeof__(refuse) *writing_and_threads[7];
} data_target_methods = {
	query_interface,  count_reference,
	count_reference,  get_machine_type,
	get_pointer_size, get_image_base,
	read_virtual,     {refuse, refuse, refuse, refuse, refuse, refuse, refuse},
};

struct dac *dac_open(struct target *target, const struct target_module *runtime)
{
	AUTO_FREE char *path = find_dac(target, runtime);
	// It is never unloaded, since it has no way to undo its start-up.
	void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
	if (!library)
		return NULL;
	int32_t (*start)(void *, uint32_t, void *) = dlsym(library, "DllMain");
	int32_t (*create)(const struct guid *, struct dac *, struct interface **) =
		dlsym(library, "CLRDataCreateInstance");
	if (!start || !create)
		return NULL;
	start(library, PROCESS_ATTACH, NULL);
	struct dac *dac = xcalloc(1, sizeof(*dac));
	*dac = (struct dac){&data_target_methods, target, runtime->base};
	if (create(&process_id, dac, &dac->process) ||
	    !ask(dac->process, QUERY_INTERFACE, AT(&sos_id), AT(&dac->sos))) {
		dac_close(dac);
		return NULL;
	}
	return dac;
}

void dac_close(struct dac *dac)
{
	ask(dac->sos, RELEASE, 0);
	ask(dac->process, RELEASE, 0);
	free(dac);
}

void dac_expire(struct dac *dac)
{
	dac->is_stale = true;
}

bool dac_catch_up(struct dac *dac)
{
	if (!dac->is_stale)
		return false;
	dac->is_stale = false;
	target_forget_reads(dac->target);
	ask(dac->process, FLUSH, 0);
	return true;
}

uint64_t dac_domain(struct dac *dac)
{
	uint64_t domain = 0;
	uint32_t count;
	return ask(dac->sos, GET_APP_DOMAIN_LIST, 1, AT(&domain), AT(&count)) ? domain : 0;
}

size_t dac_list_modules(struct dac *dac, uint64_t *out, size_t capacity)
{
	dac_catch_up(dac);
	uint64_t domain = dac_domain(dac);
	uint32_t count = 0, one;
	if (!domain || !ask(dac->sos, GET_ASSEMBLY_LIST, domain, capacity, AT(out), AT(&count)))
		return 0;
	size_t found = 0;
	for (size_t i = 0; i < MIN_OF(count, capacity); i++) // An assembly has one module.
		found += ask(dac->sos, GET_ASSEMBLY_MODULE_LIST, out[i], 1, AT(&out[found]),
		             AT(&one));
	return found;
}

// The collector puts them at the head of the oldest generation of its first heap.
size_t dac_list_frozen_segments(struct dac *dac, struct dac_range *out, size_t capacity)
{
	struct {
		uint32_t is_server, is_valid, heap_count, oldest;
	} collector = {0};
	struct {
		uint64_t before[9];
		struct {
			uint64_t first_segment, rest[3];
		} generations[4];
		uint64_t after[11];
	} heap = {0};
	uint64_t heaps[MAX_HEAPS];
	dac_catch_up(dac);
	if (!ask(dac->sos, GET_GC_HEAP_DATA, AT(&collector)) || collector.heap_count > MAX_HEAPS)
		return 0;
	if (!collector.is_server)
		ask(dac->sos, GET_GC_HEAP_STATIC_DATA, AT(&heap));
	else if (ask(dac->sos, GET_GC_HEAP_LIST, collector.heap_count, AT(heaps)))
		ask(dac->sos, GET_GC_HEAP_DETAILS, heaps[0], AT(&heap));
	struct {
		uint64_t address, allocated, committed, reserved, used, start, next;
		uint64_t heap, high_mark, flags, background_allocated;
	} segment = {.next = heap.generations[OLDEST_GENERATION].first_segment};
	size_t count = 0;
	while (count < capacity && segment.next &&
	       ask(dac->sos, GET_HEAP_SEGMENT_DATA, segment.next, AT(&segment)) &&
	       segment.flags & SEGMENT_IS_READ_ONLY)
		out[count++] = (struct dac_range){segment.start, segment.reserved};
	return count;
}

bool dac_module(struct dac *dac, uint64_t address, struct dac_module *out)
{
	*out = (struct dac_module){0};
	return ask(dac->sos, GET_MODULE_DATA, address, AT(out));
}

bool dac_class(struct dac *dac, uint64_t address, struct dac_class *out)
{
	*out = (struct dac_class){0};
	return ask(dac->sos, GET_METHOD_TABLE_DATA, address, AT(out)) && !out->is_free;
}

bool dac_method(struct dac *dac, uint64_t address, struct dac_method *out)
{
	*out = (struct dac_method){0};
	return ask(dac->sos, GET_METHOD_DESC_DATA, address, 0, AT(out));
}

bool dac_fields(struct dac *dac, uint64_t class, struct dac_fields *out)
{
	*out = (struct dac_fields){0};
	return ask(dac->sos, GET_METHOD_TABLE_FIELD_DATA, class, AT(out));
}

bool dac_module_statics(struct dac *dac, uint64_t module, struct dac_module_statics *out)
{
	*out = (struct dac_module_statics){0};
	return ask(dac->sos, GET_DOMAIN_LOCAL_MODULE_DATA_FROM_MODULE, module, AT(out));
}

uint64_t dac_method_starting_at(struct dac *dac, uint64_t code)
{
	struct {
		uint64_t gc_info, kind, method, start, rest[3];
	} header = {0};
	return ask(dac->sos, GET_CODE_HEADER_DATA, code, AT(&header)) && header.start == code
	               ? header.method
	               : 0;
}

uint64_t dac_address_of_rva(struct dac *dac, uint64_t module, uint32_t rva)
{
	uint64_t found = 0;
	return rva && ask(dac->sos, GET_IL_FOR_MODULE, module, rva, AT(&found)) ? found : 0;
}

bool dac_helper_name(struct dac *dac, uint64_t code, struct buffer *out)
{
	char name[256] = "";
	uint32_t size;
	if (!ask(dac->sos, GET_JIT_HELPER_FUNCTION_NAME, code, sizeof(name) - 1, AT(name),
	         AT(&size)))
		return false;
	buffer_puts(out, name);
	return true;
}
