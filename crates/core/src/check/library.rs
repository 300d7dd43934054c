//! The library functions whose meaning LLVM knows, and which are unknown functions here.

use crate::lower::Behaviour;

/// C's, by their names without the `__` and the `_chk` or `_unlocked` of a variant.
const KNOWN: &str = "abs labs llabs ffs ffsl ffsll fls flsl flsll isascii isdigit toascii atoi atol atoll strtol strtoll \
    strtoul strtoull malloc calloc realloc reallocf reallocarray aligned_alloc memalign posix_memalign valloc free strdup \
    strndup bcmp bcopy bzero memccpy memchr memcmp memcpy memmove mempcpy memrchr memset memset_pattern4 memset_pattern8 \
    memset_pattern16 stpcpy stpncpy strcasecmp strncasecmp strcat strchr strcmp strcpy strcspn strlcat strlcpy strlen \
    strncat strncmp strncpy strnlen strpbrk strrchr strspn strstr wcslen printf fprintf sprintf snprintf vsprintf \
    vsnprintf puts putchar putc fputc fputs fwrite htonl htons ntohl ntohs abort exit _Exit rust_alloc rust_alloc_zeroed \
    rust_dealloc rust_realloc";
/// How the symbols of C++'s `new` and `delete` start.
const OPERATORS: [&str; 8] = ["_Znw", "_Zna", "_Zdl", "_Zda", "??2@", "??3@", "??_U@", "??_V@"];

pub(super) fn is_known(symbol: &str) -> bool {
    let plain = symbol.trim_start_matches("__").trim_end_matches("_chk").trim_end_matches("_unlocked");
    KNOWN.split(' ').any(|known| known == plain) || OPERATORS.iter().any(|start| symbol.starts_with(start))
}

/// Such a function that is called. A counterexample may have it do what it cannot.
pub(super) fn library_callee(behaviour: &Behaviour) -> Option<&String> {
    behaviour.unseen.iter().find(|name| is_known(name))
}
