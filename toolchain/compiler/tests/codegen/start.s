# Runs main, and stops with its result in $3.
        .text
        .globl  _start
_start: ila     $1, __stack
        ai      $1, $1, -32
        brsl    $0, main
        stop    0x2000
