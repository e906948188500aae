/* The marks that IBM's simulator took for commands. MOC's counts all the time: see --profile. */
#ifndef _PROFILE_H
#define _PROFILE_H

#define prof_clear() ((void)0)
#define prof_start() ((void)0)
#define prof_stop() ((void)0)

#endif
