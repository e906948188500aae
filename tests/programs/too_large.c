/* Too large for the local store, by 40 KiB and its code. */
volatile char table[296 * 1024];

int main(void)
{
    return table[7];
}
