#include "textflag.h"

// func flagZeroGroups(flags []bool, rows []uint32)
TEXT ·flagZeroGroups(SB), NOSPLIT, $0-48
	MOVQ  flags_base+0(FP), DI
	MOVQ  rows_base+24(FP), SI
	MOVQ  rows_len+32(FP), CX
	PXOR  X7, X7
	TESTQ CX, CX
	JZ    done

loop:
	MOVOU   (SI), X0
	MOVOU   16(SI), X1
	MOVOU   32(SI), X2
	MOVOU   48(SI), X3
	PCMPEQL X7, X0
	PCMPEQL X7, X1
	PCMPEQL X7, X2
	PCMPEQL X7, X3

	// Each lane is 0 or -1, which narrowing to a byte keeps. A flag is its negative.
	PACKSSLW X1, X0
	PACKSSLW X3, X2
	PACKSSWB X2, X0
	PXOR     X1, X1
	PSUBB    X0, X1
	MOVOU    X1, (DI)
	ADDQ     $64, SI
	ADDQ     $16, DI
	SUBQ     $16, CX
	JNZ      loop

done:
	RET
