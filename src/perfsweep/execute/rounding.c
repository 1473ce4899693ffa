/* Preloaded into a program, this sets its rounding mode before it starts. Its threads inherit the mode. */
#include <fenv.h>

__attribute__((constructor)) static void set_rounding(void) { fesetround(MODE); }
