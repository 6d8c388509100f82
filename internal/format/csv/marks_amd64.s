#include "textflag.h"

// MARKS adds to AX the bits of the 16 bytes at an offset from SI.
#define MARKS(offset) \
	MOVOU    offset(SI), X3; \
	MOVO     X3, X4;         \
	MOVO     X3, X5;         \
	PCMPEQB  X0, X3;         \
	PCMPEQB  X1, X4;         \
	PCMPEQB  X2, X5;         \
	POR      X4, X3;         \
	POR      X5, X3;         \
	PMOVMSKB X3, BX;         \
	SHLQ     $offset, BX;    \
	ORQ      BX, AX

// func findMarks(block *[64]byte, m *marks) uint64
TEXT ·findMarks(SB), NOSPLIT, $0-24
	MOVQ  block+0(FP), SI
	MOVQ  m+8(FP), DI
	MOVOU (DI), X0
	MOVOU 16(DI), X1
	MOVOU 32(DI), X2
	XORL  AX, AX
	MARKS(0)
	MARKS(16)
	MARKS(32)
	MARKS(48)
	MOVQ  AX, ret+16(FP)
	RET
