/* All other ranks send 10,000 messages each to one that is waiting for something
 * else. On an SPE they far outgrow the local store. */
#include "check.h"

enum { MESSAGES = 10000, TARGET = 1 };

static void test(void)
{
    if (rank != TARGET) {
        for (int i = 0; i < MESSAGES; i++) {
            int message[2] = {rank, i};
            OK(MOC_Send(message, 2, MOC_INT, TARGET, i % 5, WORLD));
        }
        give_turn(TARGET);
        return;
    }
    for (int i = 1; i < size; i++)
        await_turn(MOC_ANY_SOURCE);
    for (int i = 0; i < MESSAGES; i++)
        for (int sender = 0; sender < size; sender++) {
            int message[2];
            MOC_Status status;
            if (sender == TARGET)
                continue;
            OK(MOC_Recv(message, 2, MOC_INT, sender, MOC_ANY_TAG, WORLD, &status));
            CHECK(message[0] == sender && message[1] == i && status.MOC_TAG == i % 5);
        }
}
