//! Every attribute and kind of metadata in LLVM 22's reference, and what a proof makes of it. Whatever is not listed is
//! [`Treatment::Unsupported`] too.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    /// `lower` gives it its meaning, or checks it.
    Modelled,
    /// A refinement keeps it if its source does, so a target may have it only where the source has it.
    Inherited,
    /// It says where a value is passed. The two sides must have it alike.
    Abi,
    /// It promises nothing of what the code does.
    Harmless,
    /// No target that has it is proved, unless the instruction stays as it was.
    Unsupported,
}

use Treatment::*;

const ATTRIBUTES: &[(Treatment, &str)] = &[
    (Modelled, "noundef nonnull align dereferenceable range noalias initializes captures nocapture"),
    (Modelled, "memory readnone readonly writeonly argmemonly noreturn"),
    // True of any function that ends and has no calls. With calls they are inherited.
    (Modelled, "nounwind willreturn mustprogress nofree nosync norecurse nocallback convergent strictfp"),
    (Inherited, "speculatable nocreateundeforpoison returned writable dead_on_unwind dead_on_return"),
    (Inherited, "dereferenceable_or_null"),
    (Abi, "inreg sret nest swiftself swiftasync swifterror byref byval inalloca preallocated"),
    // The bits above a value's width, which LLVM's own instructions cannot see.
    (Harmless, "zeroext signext noext"),
    // The verifier checks it.
    (Harmless, "immarg"),
    // A call that is not inlined is unknown here, whether or not it is of the library.
    (Harmless, "builtin nobuiltin"),
    // Advice to the optimizer.
    (Harmless, "alwaysinline inlinehint noinline cold hot minsize optsize optnone optdebug optforfuzzing"),
    (Harmless, "noduplicate nomerge"),
    // How machine code is laid out or hardened.
    (Harmless, "alignstack jumptable nocf_check noimplicitfloat nonlazybind noredzone uwtable fn_ret_thunk_extern"),
    (Harmless, "safestack shadowcallstack ssp sspreq sspstrong speculative_load_hardening hybrid_patchable"),
    // Instrumentation that later passes add.
    (Harmless, "noprofile skipprofile nosanitize_bounds nosanitize_coverage disable_sanitizer_instrumentation"),
    (Harmless, "sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread sanitize_type"),
    (Harmless, "sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_alloc_token"),
    // It bounds only scalable vectors, which are unsupported.
    (Harmless, "vscale_range"),
    // Linkage and placement, which are written among the attributes. Whether a body may be replaced is read apart.
    (Harmless, "private internal available_externally linkonce linkonce_odr weak weak_odr extern_weak external"),
    (Harmless, "dso_local dso_preemptable default hidden protected dllimport dllexport"),
    (Harmless, "unnamed_addr local_unnamed_addr section partition comdat"),
    (Unsupported, "allocalign allockind allocptr allocsize elementtype nofpclass naked nodivergencesource"),
    (Unsupported, "null_pointer_is_valid returns_twice"),
    (Unsupported, "presplitcoroutine coro_only_destroy_when_complete coro_elide_safe"),
];

/// Those that an instruction may have.
const ATTACHMENTS: &[(Treatment, &str)] = &[
    (Modelled, "!range !noundef !nonnull !align !dereferenceable"),
    (Modelled, "!tbaa !tbaa.struct !alias.scope !noalias !invariant.load"),
    // A loop is proved to end, or has the source's properties. `parallel_accesses` is only of an `!llvm.access.group`.
    (Modelled, "!llvm.loop"),
    // Debug info, profiles and advice to the back end.
    (Harmless, "!dbg !DIAssignID !srcloc !annotation !prof !unpredictable !irr_loop !nontemporal !nosanitize"),
    (Unsupported, "!llvm.access.group !llvm.mem.parallel_loop_access !invariant.group !noalias.addrspace !mmra"),
    (Unsupported, "!dereferenceable_or_null !nofree !captures !callees !callback !callee_type !make.implicit !fpmath"),
    (Unsupported, "!llvm.preserve.access.index !memprof !callsite !pcsections !coro.outside.frame !alloc_token"),
];

fn look_up(table: &[(Treatment, &str)], name: &str) -> Treatment {
    let row = table.iter().find(|(_, names)| names.split(' ').any(|listed| listed == name));
    row.map_or(Unsupported, |&(treatment, _)| treatment)
}

pub(super) fn of_attribute(name: &str) -> Treatment {
    // One in quotes is for the back end or for floating point.
    if name.starts_with('"') { Harmless } else { look_up(ATTRIBUTES, name) }
}

pub(super) fn of_attachment(key: &str) -> Treatment {
    look_up(ATTACHMENTS, key)
}
