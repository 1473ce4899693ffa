/* Preloaded into a program. WATCH leaves a file if it met denormal numbers, and FLUSH makes them zero.
   Only x86 processors are slow on them. */
#ifdef __x86_64__
#include <stdio.h>
#include <stdlib.h>
#include <xmmintrin.h>

enum { DENORMAL = 0x2, UNDERFLOW = 0x10, DENORMALS_ARE_ZERO = 0x40, FLUSH_TO_ZERO = 0x8000 };

#ifdef FLUSH
__attribute__((constructor)) static void flush(void) {
    _mm_setcsr(_mm_getcsr() | DENORMALS_ARE_ZERO | FLUSH_TO_ZERO);
}
#else
__attribute__((destructor)) static void tell(void) {
    unsigned state = _mm_getcsr();
    const char *path = getenv("PERFSWEEP_DENORMALS");
    FILE *file = path && state & (DENORMAL | UNDERFLOW) && !(state & FLUSH_TO_ZERO) ? fopen(path, "w") : NULL;
    if (file) fclose(file);
}
#endif
#endif
