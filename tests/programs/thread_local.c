/* A library with more variables for each thread than the loader has room to spare, as an allocator has. */
static __thread char room[8192];

char *own_room(void)
{
    return room;
}
