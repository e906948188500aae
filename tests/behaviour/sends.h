/* Every way to send, as a call that returns once the buffer may be used again. */

enum mode { SEND, SSEND, BSEND, ISSEND, ISEND, MODES };

static inline void send_by(enum mode mode, const void *buffer, int count, MOC_Datatype type,
                           int peer, int tag)
{
    MOC_Request request = MOC_REQUEST_NULL;
    switch (mode) {
    case SEND: OK(MOC_Send(buffer, count, type, peer, tag, WORLD)); break;
    case SSEND: OK(MOC_Ssend(buffer, count, type, peer, tag, WORLD)); break;
    case BSEND: OK(MOC_Bsend(buffer, count, type, peer, tag, WORLD)); break;
    case ISSEND: OK(MOC_ISsend(buffer, count, type, peer, tag, WORLD, &request)); break;
    default: OK(MPI_Isend(buffer, count, type, peer, tag, WORLD, &request)); break;
    }
    OK(MOC_Wait(&request, MOC_STATUS_IGNORE));
    CHECK(request == MOC_REQUEST_NULL);
}
