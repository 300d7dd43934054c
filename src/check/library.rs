//! The C library's functions whose meaning LLVM knows, and which are unknown functions here.

use crate::lower::Behaviour;

/// Those whose calls LLVM removes, or turns into other code.
const FOLDED: &str = "abs labs llabs ffs ffsl ffsll isascii isdigit toascii atoi atol atoll strtol strtoll strtoul \
    strtoull malloc calloc realloc free strdup strndup bcmp bcopy bzero memccpy memchr memcmp memcpy memmove mempcpy \
    memrchr memset stpcpy stpncpy strcat strchr strcmp strcpy strcspn strlen strncat strncmp strncpy strnlen strpbrk \
    strrchr strspn strstr printf fprintf sprintf snprintf puts fputs fwrite";

fn count_calls(behaviour: &Behaviour, name: &str) -> usize {
    let callee = format!("@{name}(");
    behaviour.calls.values().flatten().filter(|event| event.callee.starts_with(&callee)).count()
}

/// Such a function that the source calls more often than the target, which may have folded a call rightly.
pub(super) fn folded_callee<'b>(old: &'b Behaviour, new: &Behaviour) -> Option<&'b String> {
    let is_folded = |name: &str| FOLDED.split(' ').any(|folded| folded == name);
    old.unseen.iter().find(|name| is_folded(name) && count_calls(old, name) > count_calls(new, name))
}
