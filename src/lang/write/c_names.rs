//! The names that C code may not take for its own.

const KEYWORDS: &str = "\
    alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false \
    float for goto if inline int long nullptr register restrict return short signed sizeof static static_assert \
    struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while";

/// Macros that compilers define of their own accord.
const PREDEFINED: [&str; 3] = ["linux", "unix", "i386"];

/// How the macros and the types of `<stdint.h>` end.
const HEADER_ENDINGS: [&str; 5] = ["_MAX", "_MIN", "_WIDTH", "_C", "_t"];

/// The functions that GCC or clang knows without a header, so that another of the same name is an error or a warning.
const BUILT_IN: &str = "\
    abort abs acos acosh aligned_alloc alloca asin asinh atan atan2 atanh bcmp bcopy bzero cabs cacos cacosh calloc \
    carg casin casinh catan catanh cbrt ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj \
    creal csin csinh csqrt ctan ctanh dcgettext dgettext drem erf erfc execl execle execlp execv execve execvp exit \
    exp exp10 exp2 expm1 fabs fdim feclearexcept fegetenv fegetexceptflag fegetround feholdexcept feraiseexcept \
    fesetenv fesetexceptflag fesetround fetestexcept feupdateenv ffs finite floor fma fmax fmaximum_num fmin \
    fminimum_num fmod fopen fork fpclassify fprintf fputc fputs fread free frexp fscanf fwrite gamma getcontext \
    gettext hypot ilogb imaxabs index isalnum isalpha isascii isblank iscntrl isdigit isfinite isgraph isinf islower \
    isnan isnormal isprint ispunct isspace isupper iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph iswlower \
    iswprint iswpunct iswspace iswupper iswxdigit isxdigit j0 j1 jn labs ldexp lgamma lgamma_r lgammaf_r lgammal_r \
    llabs llrint llround log log10 log1p log2 logb longjmp lrint lround malloc memalign memccpy memchr memcmp memcpy \
    memmove mempcpy memset modf nan nearbyint nextafter nexttoward posix_memalign pow pow10 printf putc putchar puts \
    realloc remainder remquo rindex rint round roundeven scalb scalbln scalbn scanf setjmp siglongjmp signbit \
    significand sigsetjmp sin sincos sinh snprintf sprintf sqrt sscanf stpcpy stpncpy strcasecmp strcat strchr \
    strcmp strcpy strcspn strdup strerror strfmon strftime strlen strncasecmp strncat strncmp strncpy strndup \
    strnlen strpbrk strrchr strspn strstr strtod strtof strtok strtol strtold strtoul strxfrm tan tanh tgamma \
    toascii tolower toupper towlower towupper trunc va_arg va_copy va_end va_start vfork vfprintf vfscanf vprintf \
    vscanf vsnprintf vsprintf vsscanf wcschr wcscmp wcslen wcsncmp wmemchr wmemcmp wmemcpy wmemmove y0 y1 yn";

/// Most of those have variants, as `sqrt` has `sqrtf`.
const VARIANTS: [&str; 9] = ["", "f", "l", "f32", "f64", "f128", "f32x", "f64x", "_unlocked"];

fn is_among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

pub(super) fn is_reserved(name: &str) -> bool {
    is_among(KEYWORDS, name) || PREDEFINED.contains(&name) || HEADER_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn is_built_in_function(name: &str) -> bool {
    name == "main"
        || VARIANTS.iter().filter_map(|ending| name.strip_suffix(ending)).any(|stem| is_among(BUILT_IN, stem))
}
