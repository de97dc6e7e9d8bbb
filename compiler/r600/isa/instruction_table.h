#pragma once

// The instructions of both families, described once. opcodes.h turns each list into an enum and an array of rows.
// What only a graphics stage needs (interpolation, kills, streams), and what neither Mesa nor LLVM emits for a kernel
// and no source describes well, is left out: the decoder refuses it as an unknown opcode.

// clang-format off

// Enumerator, mnemonic, encoding, opcode, sources, slots on Evergreen, slots on Cayman, flags.
#define TERACL_R600_ALU_OPS(X) \
  X(Add, "ADD", Op2, 0x00, 2, Any, Vector, kFloat | kCommutative) \
  X(Mul, "MUL", Op2, 0x01, 2, Any, Vector, kFloat | kCommutative) \
  X(MulIeee, "MUL_IEEE", Op2, 0x02, 2, Any, Vector, kFloat | kCommutative) \
  X(Max, "MAX", Op2, 0x03, 2, Any, Vector, kFloat) \
  X(Min, "MIN", Op2, 0x04, 2, Any, Vector, kFloat) \
  X(MaxDx10, "MAX_DX10", Op2, 0x05, 2, Any, Vector, kFloat | kCommutative) \
  X(MinDx10, "MIN_DX10", Op2, 0x06, 2, Any, Vector, kFloat | kCommutative) \
  X(Sete, "SETE", Op2, 0x08, 2, Any, Vector, kFloat | kCommutative) \
  X(Setgt, "SETGT", Op2, 0x09, 2, Any, Vector, kFloat) \
  X(Setge, "SETGE", Op2, 0x0A, 2, Any, Vector, kFloat) \
  X(Setne, "SETNE", Op2, 0x0B, 2, Any, Vector, kFloat | kCommutative) \
  X(SeteDx10, "SETE_DX10", Op2, 0x0C, 2, Any, Vector, kFloatSources | kCommutative) \
  X(SetgtDx10, "SETGT_DX10", Op2, 0x0D, 2, Any, Vector, kFloatSources) \
  X(SetgeDx10, "SETGE_DX10", Op2, 0x0E, 2, Any, Vector, kFloatSources) \
  X(SetneDx10, "SETNE_DX10", Op2, 0x0F, 2, Any, Vector, kFloatSources | kCommutative) \
  X(Fract, "FRACT", Op2, 0x10, 1, Any, Vector, kFloat) \
  X(Trunc, "TRUNC", Op2, 0x11, 1, Any, Vector, kFloat) \
  X(Ceil, "CEIL", Op2, 0x12, 1, Any, Vector, kFloat) \
  X(Rndne, "RNDNE", Op2, 0x13, 1, Any, Vector, kFloat) \
  X(Floor, "FLOOR", Op2, 0x14, 1, Any, Vector, kFloat) \
  X(AshrInt, "ASHR_INT", Op2, 0x15, 2, Any, Vector, 0) \
  X(LshrInt, "LSHR_INT", Op2, 0x16, 2, Any, Vector, 0) \
  X(LshlInt, "LSHL_INT", Op2, 0x17, 2, Any, Vector, 0) \
  X(Mov, "MOV", Op2, 0x19, 1, Any, Vector, kFloat) \
  X(Nop, "NOP", Op2, 0x1A, 0, Any, Vector, 0) \
  X(PredSetgtUint, "PRED_SETGT_UINT", Op2, 0x1E, 2, Any, Vector, kPredicate) \
  X(PredSetgeUint, "PRED_SETGE_UINT", Op2, 0x1F, 2, Any, Vector, kPredicate) \
  X(PredSete, "PRED_SETE", Op2, 0x20, 2, Any, Vector, kFloat | kPredicate) \
  X(PredSetgt, "PRED_SETGT", Op2, 0x21, 2, Any, Vector, kFloat | kPredicate) \
  X(PredSetge, "PRED_SETGE", Op2, 0x22, 2, Any, Vector, kFloat | kPredicate) \
  X(PredSetne, "PRED_SETNE", Op2, 0x23, 2, Any, Vector, kFloat | kPredicate) \
  X(AndInt, "AND_INT", Op2, 0x30, 2, Any, Vector, kCommutative) \
  X(OrInt, "OR_INT", Op2, 0x31, 2, Any, Vector, kCommutative) \
  X(XorInt, "XOR_INT", Op2, 0x32, 2, Any, Vector, kCommutative) \
  X(NotInt, "NOT_INT", Op2, 0x33, 1, Any, Vector, 0) \
  X(AddInt, "ADD_INT", Op2, 0x34, 2, Any, Vector, kCommutative) \
  X(SubInt, "SUB_INT", Op2, 0x35, 2, Any, Vector, 0) \
  X(MaxInt, "MAX_INT", Op2, 0x36, 2, Any, Vector, kCommutative) \
  X(MinInt, "MIN_INT", Op2, 0x37, 2, Any, Vector, kCommutative) \
  X(MaxUint, "MAX_UINT", Op2, 0x38, 2, Any, Vector, kCommutative) \
  X(MinUint, "MIN_UINT", Op2, 0x39, 2, Any, Vector, kCommutative) \
  X(SeteInt, "SETE_INT", Op2, 0x3A, 2, Any, Vector, kCommutative) \
  X(SetgtInt, "SETGT_INT", Op2, 0x3B, 2, Any, Vector, 0) \
  X(SetgeInt, "SETGE_INT", Op2, 0x3C, 2, Any, Vector, 0) \
  X(SetneInt, "SETNE_INT", Op2, 0x3D, 2, Any, Vector, kCommutative) \
  X(SetgtUint, "SETGT_UINT", Op2, 0x3E, 2, Any, Vector, 0) \
  X(SetgeUint, "SETGE_UINT", Op2, 0x3F, 2, Any, Vector, 0) \
  X(PredSeteInt, "PRED_SETE_INT", Op2, 0x42, 2, Any, Vector, kPredicate) \
  X(PredSetgtInt, "PRED_SETGT_INT", Op2, 0x43, 2, Any, Vector, kPredicate) \
  X(PredSetgeInt, "PRED_SETGE_INT", Op2, 0x44, 2, Any, Vector, kPredicate) \
  X(PredSetneInt, "PRED_SETNE_INT", Op2, 0x45, 2, Any, Vector, kPredicate) \
  X(FltToInt, "FLT_TO_INT", Op2, 0x50, 1, Any, Vector, kFloatSources) \
  X(BfrevInt, "BFREV_INT", Op2, 0x51, 1, Any, Vector, 0) \
  X(AddcUint, "ADDC_UINT", Op2, 0x52, 2, Any, Vector, kCommutative) \
  X(SubbUint, "SUBB_UINT", Op2, 0x53, 2, Any, Vector, 0) \
  X(GroupBarrier, "GROUP_BARRIER", Op2, 0x54, 0, Vector, Vector, 0) \
  X(SetCfIdx0, "SET_CF_IDX0", Op2, 0x58, 0, Any, None, 0) \
  X(SetCfIdx1, "SET_CF_IDX1", Op2, 0x59, 0, Any, None, 0) \
  X(MulInt24, "MUL_INT24", Op2, 0x5B, 2, None, Vector, kCommutative) \
  X(MulhiInt24, "MULHI_INT24", Op2, 0x5C, 2, None, Vector, kCommutative) \
  X(ExpIeee, "EXP_IEEE", Op2, 0x81, 1, Trans, Replicated, kFloat) \
  X(LogClamped, "LOG_CLAMPED", Op2, 0x82, 1, Trans, Replicated, kFloat) \
  X(LogIeee, "LOG_IEEE", Op2, 0x83, 1, Trans, Replicated, kFloat) \
  X(RecipClamped, "RECIP_CLAMPED", Op2, 0x84, 1, Trans, Replicated, kFloat) \
  X(RecipFf, "RECIP_FF", Op2, 0x85, 1, Trans, Replicated, kFloat) \
  X(RecipIeee, "RECIP_IEEE", Op2, 0x86, 1, Trans, Replicated, kFloat) \
  X(RecipsqrtClamped, "RECIPSQRT_CLAMPED", Op2, 0x87, 1, Trans, Replicated, kFloat) \
  X(RecipsqrtFf, "RECIPSQRT_FF", Op2, 0x88, 1, Trans, Replicated, kFloat) \
  X(RecipsqrtIeee, "RECIPSQRT_IEEE", Op2, 0x89, 1, Trans, Replicated, kFloat) \
  X(SqrtIeee, "SQRT_IEEE", Op2, 0x8A, 1, Trans, Replicated, kFloat) \
  X(Sin, "SIN", Op2, 0x8D, 1, Trans, Replicated, kFloat) \
  X(Cos, "COS", Op2, 0x8E, 1, Trans, Replicated, kFloat) \
  X(MulloInt, "MULLO_INT", Op2, 0x8F, 2, Trans, ReplicatedFour, kCommutative) \
  X(MulhiInt, "MULHI_INT", Op2, 0x90, 2, Trans, ReplicatedFour, kCommutative) \
  X(MulloUint, "MULLO_UINT", Op2, 0x91, 2, Trans, ReplicatedFour, kCommutative) \
  X(MulhiUint, "MULHI_UINT", Op2, 0x92, 2, Trans, ReplicatedFour, kCommutative) \
  X(RecipUint, "RECIP_UINT", Op2, 0x94, 1, Trans, None, 0) \
  X(Recip64, "RECIP_64", Op2, 0x95, 2, Trans, Replicated, kDouble) \
  X(Recipsqrt64, "RECIPSQRT_64", Op2, 0x97, 2, Trans, Replicated, kDouble) \
  X(Sqrt64, "SQRT_64", Op2, 0x99, 2, Trans, Replicated, kDouble) \
  X(FltToUint, "FLT_TO_UINT", Op2, 0x9A, 1, Trans, Vector, kFloatSources) \
  X(IntToFlt, "INT_TO_FLT", Op2, 0x9B, 1, Trans, Vector, kFloatResult) \
  X(UintToFlt, "UINT_TO_FLT", Op2, 0x9C, 1, Trans, Vector, kFloatResult) \
  X(BfmInt, "BFM_INT", Op2, 0xA0, 2, Vector, Vector, 0) \
  X(Flt32ToFlt16, "FLT32_TO_FLT16", Op2, 0xA2, 1, Vector, Vector, kFloatSources) \
  X(Flt16ToFlt32, "FLT16_TO_FLT32", Op2, 0xA3, 1, Vector, Vector, kFloatResult) \
  X(Ubyte0Flt, "UBYTE0_FLT", Op2, 0xA4, 1, Vector, Vector, kFloatResult) \
  X(Ubyte1Flt, "UBYTE1_FLT", Op2, 0xA5, 1, Vector, Vector, kFloatResult) \
  X(Ubyte2Flt, "UBYTE2_FLT", Op2, 0xA6, 1, Vector, Vector, kFloatResult) \
  X(Ubyte3Flt, "UBYTE3_FLT", Op2, 0xA7, 1, Vector, Vector, kFloatResult) \
  X(BcntInt, "BCNT_INT", Op2, 0xAA, 1, Vector, Vector, 0) \
  X(FfbhUint, "FFBH_UINT", Op2, 0xAB, 1, Vector, Vector, 0) \
  X(FfblInt, "FFBL_INT", Op2, 0xAC, 1, Vector, Vector, 0) \
  X(FfbhInt, "FFBH_INT", Op2, 0xAD, 1, Vector, Vector, 0) \
  X(FltToIntRpi, "FLT_TO_INT_RPI", Op2, 0xB0, 1, Vector, Vector, kFloatSources) \
  X(FltToIntFloor, "FLT_TO_INT_FLOOR", Op2, 0xB1, 1, Vector, Vector, kFloatSources) \
  X(MulhiUint24, "MULHI_UINT24", Op2, 0xB2, 2, Vector, Vector, kCommutative) \
  X(Mbcnt32hiInt, "MBCNT_32HI_INT", Op2, 0xB3, 1, Vector, Vector, 0) \
  X(MulUint24, "MUL_UINT24", Op2, 0xB5, 2, Vector, Vector, kCommutative) \
  X(Mbcnt32loAccumPrevInt, "MBCNT_32LO_ACCUM_PREV_INT", Op2, 0xB7, 1, Vector, Vector, 0) \
  X(Sete64, "SETE_64", Op2, 0xB8, 2, Pair, Pair, kDouble) \
  X(Setne64, "SETNE_64", Op2, 0xB9, 2, Pair, Pair, kDouble) \
  X(Setgt64, "SETGT_64", Op2, 0xBA, 2, Pair, Pair, kDouble) \
  X(Setge64, "SETGE_64", Op2, 0xBB, 2, Pair, Pair, kDouble) \
  X(Min64, "MIN_64", Op2, 0xBC, 2, Pair, Pair, kDouble) \
  X(Max64, "MAX_64", Op2, 0xBD, 2, Pair, Pair, kDouble) \
  X(Dot4, "DOT4", Op2, 0xBE, 2, Four, Four, kFloat) \
  X(Dot4Ieee, "DOT4_IEEE", Op2, 0xBF, 2, Four, Four, kFloat) \
  X(Cube, "CUBE", Op2, 0xC0, 2, Four, Four, kFloat) \
  X(Max4, "MAX4", Op2, 0xC1, 1, Four, Four, kFloat) \
  X(Frexp64, "FREXP_64", Op2, 0xC4, 1, Four, Four, kDouble) \
  X(Ldexp64, "LDEXP_64", Op2, 0xC5, 2, Pair, Pair, kDouble) \
  X(Fract64, "FRACT_64", Op2, 0xC6, 1, Pair, Pair, kDouble) \
  X(Mul64, "MUL_64", Op2, 0xCA, 2, Four, Four, kDouble) \
  X(Add64, "ADD_64", Op2, 0xCB, 2, Pair, Pair, kDouble) \
  X(MovaInt, "MOVA_INT", Op2, 0xCC, 1, Vector, Vector, 0) \
  X(Flt64ToFlt32, "FLT64_TO_FLT32", Op2, 0xCD, 1, Pair, Pair, kDouble) \
  X(Flt32ToFlt64, "FLT32_TO_FLT64", Op2, 0xCE, 1, Pair, Pair, kDouble) \
  X(BfeUint, "BFE_UINT", Op3, 0x04, 3, Vector, Vector, 0) \
  X(BfeInt, "BFE_INT", Op3, 0x05, 3, Vector, Vector, 0) \
  X(BfiInt, "BFI_INT", Op3, 0x06, 3, Vector, Vector, 0) \
  X(Fma, "FMA", Op3, 0x07, 3, Vector, Vector, kFloat | kCommutative | kNeedsFma) \
  X(MuladdInt24, "MULADD_INT24", Op3, 0x08, 3, None, Vector, kCommutative) \
  X(Fma64, "FMA_64", Op3, 0x0A, 3, Four, Four, kDouble) \
  X(BitAlignInt, "BIT_ALIGN_INT", Op3, 0x0C, 3, Vector, Vector, 0) \
  X(ByteAlignInt, "BYTE_ALIGN_INT", Op3, 0x0D, 3, Vector, Vector, 0) \
  X(MuladdUint24, "MULADD_UINT24", Op3, 0x10, 3, Vector, Vector, kCommutative) \
  X(Muladd, "MULADD", Op3, 0x14, 3, Any, Vector, kFloat | kCommutative) \
  X(MuladdM2, "MULADD_M2", Op3, 0x15, 3, Any, Vector, kFloat | kCommutative) \
  X(MuladdM4, "MULADD_M4", Op3, 0x16, 3, Any, Vector, kFloat | kCommutative) \
  X(MuladdD2, "MULADD_D2", Op3, 0x17, 3, Any, Vector, kFloat | kCommutative) \
  X(MuladdIeee, "MULADD_IEEE", Op3, 0x18, 3, Any, Vector, kFloat | kCommutative) \
  X(Cnde, "CNDE", Op3, 0x19, 3, Any, Vector, kFloat) \
  X(Cndgt, "CNDGT", Op3, 0x1A, 3, Any, Vector, kFloat) \
  X(Cndge, "CNDGE", Op3, 0x1B, 3, Any, Vector, kFloat) \
  X(CndeInt, "CNDE_INT", Op3, 0x1C, 3, Any, Vector, 0) \
  X(CndgtInt, "CNDGT_INT", Op3, 0x1D, 3, Any, Vector, 0) \
  X(CndgeInt, "CNDGE_INT", Op3, 0x1E, 3, Any, Vector, 0) \
  X(LdsAdd, "LDS_ADD", Lds, 0x00, 2, Vector, Vector, 0) \
  X(LdsSub, "LDS_SUB", Lds, 0x01, 2, Vector, Vector, 0) \
  X(LdsRsub, "LDS_RSUB", Lds, 0x02, 2, Vector, Vector, 0) \
  X(LdsInc, "LDS_INC", Lds, 0x03, 2, Vector, Vector, 0) \
  X(LdsDec, "LDS_DEC", Lds, 0x04, 2, Vector, Vector, 0) \
  X(LdsMinInt, "LDS_MIN_INT", Lds, 0x05, 2, Vector, Vector, 0) \
  X(LdsMaxInt, "LDS_MAX_INT", Lds, 0x06, 2, Vector, Vector, 0) \
  X(LdsMinUint, "LDS_MIN_UINT", Lds, 0x07, 2, Vector, Vector, 0) \
  X(LdsMaxUint, "LDS_MAX_UINT", Lds, 0x08, 2, Vector, Vector, 0) \
  X(LdsAnd, "LDS_AND", Lds, 0x09, 2, Vector, Vector, 0) \
  X(LdsOr, "LDS_OR", Lds, 0x0A, 2, Vector, Vector, 0) \
  X(LdsXor, "LDS_XOR", Lds, 0x0B, 2, Vector, Vector, 0) \
  X(LdsMskor, "LDS_MSKOR", Lds, 0x0C, 3, Vector, Vector, 0) \
  X(LdsWrite, "LDS_WRITE", Lds, 0x0D, 2, Vector, Vector, 0) \
  X(LdsWriteRel, "LDS_WRITE_REL", Lds, 0x0E, 3, Vector, Vector, 0) \
  X(LdsCmpStore, "LDS_CMP_STORE", Lds, 0x10, 3, Vector, Vector, 0) \
  X(LdsByteWrite, "LDS_BYTE_WRITE", Lds, 0x12, 2, Vector, Vector, 0) \
  X(LdsShortWrite, "LDS_SHORT_WRITE", Lds, 0x13, 2, Vector, Vector, 0) \
  X(LdsAddRet, "LDS_ADD_RET", Lds, 0x20, 2, Vector, Vector, kFillsQueueA) \
  X(LdsSubRet, "LDS_SUB_RET", Lds, 0x21, 2, Vector, Vector, kFillsQueueA) \
  X(LdsRsubRet, "LDS_RSUB_RET", Lds, 0x22, 2, Vector, Vector, kFillsQueueA) \
  X(LdsIncRet, "LDS_INC_RET", Lds, 0x23, 2, Vector, Vector, kFillsQueueA) \
  X(LdsDecRet, "LDS_DEC_RET", Lds, 0x24, 2, Vector, Vector, kFillsQueueA) \
  X(LdsMinIntRet, "LDS_MIN_INT_RET", Lds, 0x25, 2, Vector, Vector, kFillsQueueA) \
  X(LdsMaxIntRet, "LDS_MAX_INT_RET", Lds, 0x26, 2, Vector, Vector, kFillsQueueA) \
  X(LdsMinUintRet, "LDS_MIN_UINT_RET", Lds, 0x27, 2, Vector, Vector, kFillsQueueA) \
  X(LdsMaxUintRet, "LDS_MAX_UINT_RET", Lds, 0x28, 2, Vector, Vector, kFillsQueueA) \
  X(LdsAndRet, "LDS_AND_RET", Lds, 0x29, 2, Vector, Vector, kFillsQueueA) \
  X(LdsOrRet, "LDS_OR_RET", Lds, 0x2A, 2, Vector, Vector, kFillsQueueA) \
  X(LdsXorRet, "LDS_XOR_RET", Lds, 0x2B, 2, Vector, Vector, kFillsQueueA) \
  X(LdsMskorRet, "LDS_MSKOR_RET", Lds, 0x2C, 3, Vector, Vector, kFillsQueueA) \
  X(LdsXchgRet, "LDS_XCHG_RET", Lds, 0x2D, 2, Vector, Vector, kFillsQueueA) \
  X(LdsCmpXchgRet, "LDS_CMP_XCHG_RET", Lds, 0x30, 3, Vector, Vector, kFillsQueueA) \
  X(LdsReadRet, "LDS_READ_RET", Lds, 0x32, 1, Vector, Vector, kFillsQueueA) \
  X(LdsReadRelRet, "LDS_READ_REL_RET", Lds, 0x33, 1, Vector, Vector, kFillsQueueA | kFillsQueueB) \
  X(LdsRead2Ret, "LDS_READ2_RET", Lds, 0x34, 2, Vector, Vector, kFillsQueueA | kFillsQueueB) \
  X(LdsByteReadRet, "LDS_BYTE_READ_RET", Lds, 0x36, 1, Vector, Vector, kFillsQueueA) \
  X(LdsUbyteReadRet, "LDS_UBYTE_READ_RET", Lds, 0x37, 1, Vector, Vector, kFillsQueueA) \
  X(LdsShortReadRet, "LDS_SHORT_READ_RET", Lds, 0x38, 1, Vector, Vector, kFillsQueueA) \
  X(LdsUshortReadRet, "LDS_USHORT_READ_RET", Lds, 0x39, 1, Vector, Vector, kFillsQueueA)

// Enumerator, mnemonic, opcode, kind, families.
#define TERACL_R600_CF_OPS(X) \
  X(Nop, "NOP", 0x00, Flow, Both) \
  X(Tex, "TEX", 0x01, Fetch, Both) \
  X(Vtx, "VTX", 0x02, Fetch, EvergreenOnly) \
  X(LoopEnd, "LOOP_END", 0x05, Flow, Both) \
  X(LoopStartDx10, "LOOP_START_DX10", 0x06, Flow, Both) \
  X(LoopContinue, "LOOP_CONTINUE", 0x08, Flow, Both) \
  X(LoopBreak, "LOOP_BREAK", 0x09, Flow, Both) \
  X(Jump, "JUMP", 0x0A, Flow, Both) \
  X(Push, "PUSH", 0x0B, Flow, Both) \
  X(Else, "ELSE", 0x0D, Flow, Both) \
  X(Pop, "POP", 0x0E, Flow, Both) \
  X(WaitAck, "WAIT_ACK", 0x1A, Flow, Both) \
  X(End, "CF_END", 0x20, Flow, CaymanOnly) \
  X(Export, "EXPORT", 0x53, Export, Both) \
  X(ExportDone, "EXPORT_DONE", 0x54, Export, Both) \
  X(MemRat, "MEM_RAT", 0x56, Rat, Both) \
  X(MemRatCacheless, "MEM_RAT_CACHELESS", 0x57, Rat, Both) \
  X(Alu, "ALU", 0x08, Alu, Both) \
  X(AluPushBefore, "ALU_PUSH_BEFORE", 0x09, Alu, Both) \
  X(AluPopAfter, "ALU_POP_AFTER", 0x0A, Alu, Both) \
  X(AluPop2After, "ALU_POP2_AFTER", 0x0B, Alu, Both)

// Enumerator, mnemonic, opcode, kind.
#define TERACL_R600_FETCH_OPS(X) \
  X(Vfetch, "VFETCH", 0x00, Vertex) \
  X(GetBufferResinfo, "GET_BUFFER_RESINFO", 0x0E, Vertex) \
  X(Ld, "LD", 0x03, Texture) \
  X(GetTextureResinfo, "GET_TEXTURE_RESINFO", 0x04, Texture) \
  X(Sample, "SAMPLE", 0x10, Texture) \
  X(SampleL, "SAMPLE_L", 0x11, Texture) \
  X(SampleLb, "SAMPLE_LB", 0x12, Texture) \
  X(SampleLz, "SAMPLE_LZ", 0x13, Texture) \
  X(SampleC, "SAMPLE_C", 0x18, Texture) \
  X(SampleCL, "SAMPLE_C_L", 0x19, Texture) \
  X(SampleCLb, "SAMPLE_C_LB", 0x1A, Texture) \
  X(SampleCLz, "SAMPLE_C_LZ", 0x1B, Texture)

// Enumerator, mnemonic, opcode, families.
#define TERACL_R600_RAT_OPS(X) \
  X(Nop, "NOP", 0, Both) \
  X(StoreTyped, "STORE_TYPED", 1, Both) \
  X(StoreRaw, "STORE_RAW", 2, EvergreenOnly) \
  X(CmpxchgInt, "CMPXCHG_INT", 4, Both) \
  X(Add, "ADD", 7, Both) \
  X(Sub, "SUB", 8, Both) \
  X(Rsub, "RSUB", 9, Both) \
  X(MinInt, "MIN_INT", 10, Both) \
  X(MinUint, "MIN_UINT", 11, Both) \
  X(MaxInt, "MAX_INT", 12, Both) \
  X(MaxUint, "MAX_UINT", 13, Both) \
  X(And, "AND", 14, Both) \
  X(Or, "OR", 15, Both) \
  X(Xor, "XOR", 16, Both) \
  X(Mskor, "MSKOR", 17, Both) \
  X(IncUint, "INC_UINT", 18, Both) \
  X(DecUint, "DEC_UINT", 19, Both) \
  X(StoreDword, "STORE_DWORD", 20, CaymanOnly) \
  X(NopRtn, "NOP_RTN", 32, Both) \
  X(XchgRtn, "XCHG_RTN", 34, Both) \
  X(CmpxchgIntRtn, "CMPXCHG_INT_RTN", 36, Both) \
  X(AddRtn, "ADD_RTN", 39, Both) \
  X(SubRtn, "SUB_RTN", 40, Both) \
  X(RsubRtn, "RSUB_RTN", 41, Both) \
  X(MinIntRtn, "MIN_INT_RTN", 42, Both) \
  X(MinUintRtn, "MIN_UINT_RTN", 43, Both) \
  X(MaxIntRtn, "MAX_INT_RTN", 44, Both) \
  X(MaxUintRtn, "MAX_UINT_RTN", 45, Both) \
  X(AndRtn, "AND_RTN", 46, Both) \
  X(OrRtn, "OR_RTN", 47, Both) \
  X(XorRtn, "XOR_RTN", 48, Both) \
  X(MskorRtn, "MSKOR_RTN", 49, Both) \
  X(IncUintRtn, "INC_UINT_RTN", 50, Both) \
  X(DecUintRtn, "DEC_UINT_RTN", 51, Both)

// clang-format on
