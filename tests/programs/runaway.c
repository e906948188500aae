/* Recurses until the stack has overwritten the program. */
__attribute__((noinline)) static int descend(int depth)
{
    volatile int frame[64];
    for (int i = 0; i < 64; i++)
        frame[i] = 0;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

int main(int argc, char **argv)
{
    return descend(argc * 100000);
}
