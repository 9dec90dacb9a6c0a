/* The thread's floating-point state. cffi reads this file as it is. */
typedef struct {
    unsigned long long words[8];
} Environment;
enum { STATE_DEFAULT, STATE_UP, STATE_DOWN, STATE_TOWARD_ZERO, STATE_FLUSH_TO_ZERO, STATE_DENORMALS_ARE_ZERO };
void default_environment(Environment *out);
void swap_environment(Environment *other);
int enter_state(int state);
unsigned read_state(void);
void enter_unusual_state(void);
