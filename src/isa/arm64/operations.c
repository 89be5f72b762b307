// What each mnemonic does, the commonest first.
#include "isa/arm64/text.h"

#include "base/text.h"

enum {
	LOAD = ARM64_LOADS | ARM64_WRITES_ALL,
	STORE = ARM64_STORES | ARM64_NO_RESULT,
	ATOMIC = ARM64_LOADS | ARM64_STORES,
	COMPARISON = ARM64_NO_RESULT | ARM64_SETS_FLAGS,
	BOTH_FLAGS = ARM64_SETS_FLAGS | ARM64_READS_FLAGS,
	BARE = ARM64_NO_RESULT | ARM64_MAY_BE_BARE,
};

static const struct {
	struct arm64_operation operation;
	const char *mnemonics;
} groups[] = {
	{{0},
         " mov sub adrp adr lsl lsr asr ror neg mvn bic orn eon csel cset csetm csinc csinv csneg"
         " cinc cinv cneg madd msub sdiv udiv ubfx sbfx ubfiz sbfiz sxtb sxth sxtw uxtb uxth uxtw"
         " movz movn "},
	{{ARM64_COMMUTES}, " add and orr eor mul mneg smull umull smulh umulh fadd fmul "},
	{{LOAD}, " ldr ldp ldrb ldrh ldrsb ldrsh ldrsw ldpsw "},
	{{STORE}, " str stp strb strh "},
	{{COMPARISON}, " cmp cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe ptest cmpp "},
	{{ARM64_NO_RESULT, FLOW_JUMP}, " b br braa brab braaz brabz "},
	{{ARM64_NO_RESULT, FLOW_CALL}, " bl blr blraa blrab blraaz blrabz "},
	{{ARM64_NO_RESULT, FLOW_BRANCH}, " cbz cbnz tbz tbnz "},
	{{BARE, FLOW_RETURN}, " ret retaa retab eret eretaa eretab drps "},
	{{ARM64_NO_RESULT, FLOW_TRAP}, " brk udf hlt dcps1 "},
	{{BARE, FLOW_TRAP}, " dcps1 dcps2 dcps3 "},
	{{ARM64_SETS_FLAGS | ARM64_COMMUTES}, " adds ands "},
	{{ARM64_SETS_FLAGS}, " subs negs bics subps fjcvtzs "},
	{{ARM64_READS_FLAGS}, " adc sbc ngc "},
	{{BOTH_FLAGS}, " adcs sbcs ngcs "},
	{{BOTH_FLAGS | BARE}, " cfinv axflag xaflag setf8 setf16 rmif ctermeq ctermne "},
	{{ARM64_MERGES},
         " movk bfi bfxil bfm bfc pacia pacib pacda pacdb paciza pacizb pacdza pacdzb autia autib"
         " autda autdb autiza autizb autdza autdzb xpaci xpacd "},
	{{BARE | ARM64_TAKES_WORDS}, " dmb dsb isb bti clrex psb tsb smstart smstop "},
	{{BARE}, " nop yield wfe wfi sev sevl csdb ssbb pssbb sb esb dgh setffr "},
	{{BARE | ARM64_SIGNS_LR},
         " paciasp pacibsp autiasp autibsp paciaz pacibz autiaz autibz xpaclri "},
	{{BARE | ARM64_SIGNS_X17}, " pacia1716 pacib1716 autia1716 autib1716 "},
	{{ARM64_NO_RESULT | ARM64_TAKES_WORDS},
         " msr prfm prfb prfh prfw prfd dc ic at tlbi sys svc hvc smc hint wfet wfit wrffr "
         "tcancel "},
	{{ARM64_TAKES_WORDS}, " mrs sysl cntb cnth cntw cntd ptrue "},
	{{0},
         " clz cls ctz rbit rev rev16 rev32 rev64 extr smaddl umaddl smsubl umsubl smnegl umnegl "
         "ubfm"
         " sbfm lslv lsrv asrv rorv crc32b crc32h crc32w crc32x crc32cb crc32ch crc32cw crc32cx "
         "pacga"
         " irg gmi addg subg subp fmov fsub fdiv fabs fneg fsqrt fnmul fmadd fmsub fnmadd fnmsub "
         "fcsel"
         " fmax fmin fmaxnm fminnm fcvt fcvtas fcvtau fcvtms fcvtmu fcvtns fcvtnu fcvtps fcvtpu "
         "fcvtzs"
         " fcvtzu scvtf ucvtf frinta frinti frintm frintn frintp frintx frintz frint32x frint32z"
         " frint64x frint64z bfcvt "},
	{{LOAD},
         " ldar ldarb ldarh ldapr ldaprb ldaprh ldapur ldapurb ldapurh ldapursb ldapursh ldapursw "
         "ldxr"
         " ldxrb ldxrh ldxp ldaxr ldaxrb ldaxrh ldaxp ldlar ldlarb ldlarh ldnp ldtr ldtrb ldtrh "
         "ldtrsb"
         " ldtrsh ldtrsw ldraa ldrab ldgm "},
	{{LOAD | ARM64_MERGES}, " ldg "},
	{{STORE},
         " stlr stlrb stlrh stlur stlurb stlurh stllr stllrb stllrh stnp sttr sttrb sttrh stg stzg "
         "st2g"
         " stz2g stgp stgm stzgm "},
	{{ARM64_STORES}, " stxr stxrb stxrh stxp stlxr stlxrb stlxrh stlxp "},

	// Advanced SIMD, much of it shared with SVE.
	{{0},
         " movi mvni dup ins umov smov ext tbl zip1 zip2 uzp1 uzp2 trn1 trn2 cnt abs not shl sshr "
         "ushr"
         " sshl ushl srshl urshl srshr urshr sshll ushll sshll2 ushll2 shll shll2 sxtl uxtl sxtl2 "
         "uxtl2"
         " xtn sqxtn uqxtn sqxtun shrn rshrn sqshrn uqshrn sqrshrn uqrshrn sqshrun sqrshrun addhn "
         "subhn"
         " raddhn rsubhn cmge cmgt cmhi cmhs cmle cmlt fcmge fcmgt fcmle fcmlt facge facgt addp "
         "addv"
         " saddlp uaddlp saddlv uaddlv smaxp sminp umaxp uminp smaxv sminv umaxv uminv saddl uaddl"
         " saddl2 uaddl2 saddw uaddw saddw2 uaddw2 ssubl usubl ssubl2 usubl2 ssubw usubw ssubw2 "
         "usubw2"
         " sabdl uabdl sabdl2 uabdl2 shsub uhsub sqsub uqsub sqabs sqneg sqshl uqshl sqshlu sqrshl"
         " uqrshl smull2 umull2 sqdmull sqdmull2 sqdmulh sqrdmulh pmul pmull pmull2 faddp fmaxp "
         "fminp"
         " fmaxnmp fminnmp fmaxv fminv fmaxnmv fminnmv fabd fmulx fcadd frecpe frecps frecpx "
         "frsqrte"
         " frsqrts urecpe ursqrte fcvtl fcvtl2 fcvtn fcvtxn bfcvtn aesmc aesimc sha1h eor3 bcax "
         "rax1"
         " xar sm3ss1 sm4ekey "},
	{{ARM64_COMMUTES},
         " cmeq cmtst fcmeq smax smin umax umin sabd uabd shadd uhadd srhadd urhadd sqadd uqadd "},
	{{ARM64_MERGES},
         " bsl bit bif tbx mla mls fmla fmls fcmla fmlal fmlal2 fmlsl fmlsl2 smlal umlal smlal2 "
         "umlal2"
         " smlsl umlsl smlsl2 umlsl2 sqdmlal sqdmlal2 sqdmlsl sqdmlsl2 sqrdmlah sqrdmlsh saba uaba "
         "sabal"
         " uabal sabal2 uabal2 sadalp uadalp ssra usra srsra ursra sli sri suqadd usqadd sdot udot "
         "usdot"
         " sudot bfdot smmla ummla usmmla bfmmla fmmla bfmlalb bfmlalt xtn2 sqxtn2 uqxtn2 sqxtun2 "
         "shrn2"
         " rshrn2 sqshrn2 uqshrn2 sqrshrn2 uqrshrn2 sqshrun2 sqrshrun2 addhn2 subhn2 raddhn2 "
         "rsubhn2"
         " fcvtn2 fcvtxn2 bfcvtn2 aese aesd sha1c sha1m sha1p sha1su0 sha1su1 sha256h sha256h2"
         " sha256su0 sha256su1 sha512h sha512h2 sha512su0 sha512su1 sm3partw1 sm3partw2 sm3tt1a "
         "sm3tt1b"
         " sm3tt2a sm3tt2b sm4e "},

	// SVE. Whether one of these also reads its destination is told from its operands.
	{{0},
         " movprfx sel index addvl addpl rdvl cntp pfalse rdffr dupm cpy compact splice lasta lastb"
         " clasta clastb saddv uaddv andv orv eorv faddv fadda subr fsubr fdivr sdivr udivr asrd "
         "asrr"
         " lslr lsrr mad msb fmad fmsb fnmad fnmsb fnmla fnmls fcmne fcmuo fscale cnot nand nor "
         "revb"
         " revh revw sunpklo sunpkhi uunpklo uunpkhi punpklo punpkhi brka brkb brkn brkpa brkpb "
         "bext"
         " bdep bgrp histcnt histseg nbsl bsl1n bsl2n "},
	{{ARM64_SETS_FLAGS | ARM64_TAKES_WORDS},
         " whilelo whilels whilelt whilele whilehi whilehs whilegt whilege whilerw whilewr cmpeq "
         "cmpne"
         " cmpge cmpgt cmphi cmphs cmple cmplt cmplo cmpls match nmatch ptrues pfirst pnext rdffrs "
         "movs"
         " nots eors orrs orns nands nors brkas brkbs brkns brkpas brkpbs "},
	{{ARM64_MERGES | ARM64_TAKES_WORDS},
         " incb inch incw incd incp decb dech decw decd decp sqincb sqinch sqincw sqincd sqincp "
         "sqdecb"
         " sqdech sqdecw sqdecd sqdecp uqincb uqinch uqincw uqincd uqincp uqdecb uqdech uqdecw "
         "uqdecd"
         " uqdecp insr "},
};

bool arm64_word_in(const char *word, const char *words)
{
	char key[sizeof(((struct insn *)0)->mnemonic) + 2] = " ";
	size_t length = strnlen(word, sizeof(key) - 3);
	memcpy(key + 1, word, length);
	key[length + 1] = ' ';
	return strstr(words, key);
}

// Whether the mnemonic is one of the stems, followed by an ordering and a size.
static bool is_atomic(const char *mnemonic, const char *const *stems)
{
	for (; *stems; stems++) {
		if (!starts_with(mnemonic, *stems))
			continue;
		const char *rest = mnemonic + strlen(*stems);
		if (!*rest || arm64_word_in(rest, " a l al b ab lb alb h ah lh alh "))
			return true;
	}
	return false;
}

// Recognises by their pattern the groups of mnemonics that are too large for the table.
static unsigned family_effects(const char *mnemonic)
{
	static const char *const updates[] = {"add",  "clr",  "eor",  "set", "smax",
	                                      "smin", "umax", "umin", NULL};
	if (is_atomic(mnemonic, (const char *const[]){"cas", "casp", NULL}))
		return ATOMIC | ARM64_MERGES;
	if (is_atomic(mnemonic, (const char *const[]){"swp", NULL}))
		return ATOMIC | ARM64_WRITES_SECOND;
	if (starts_with(mnemonic, "cpy") || (starts_with(mnemonic, "set") && mnemonic[3]))
		return ARM64_FILLS_MEMORY | ARM64_NO_RESULT | BOTH_FLAGS;
	bool loads = starts_with(mnemonic, "ld");
	if (!loads && !starts_with(mnemonic, "st"))
		return ARM64_UNKNOWN;
	const char *rest = mnemonic + 2;
	if (is_atomic(rest, updates))
		return ATOMIC | (loads ? ARM64_WRITES_SECOND : ARM64_NO_RESULT);
	bool moves_vectors = (*rest >= '1' && *rest <= '4') || starts_with(rest, "ff1") ||
	                     starts_with(rest, "nf1") || starts_with(rest, "nt1");
	return (loads ? LOAD : STORE) | (moves_vectors ? 0 : ARM64_UNKNOWN);
}

struct arm64_operation arm64_operation_of(const char *mnemonic)
{
	if (starts_with(mnemonic, "b.") && arm64_condition_name(mnemonic + 2)) {
		if (arm64_condition_of(mnemonic + 2) == COND_NONE)
			return (struct arm64_operation){ARM64_NO_RESULT, FLOW_JUMP};
		return (struct arm64_operation){ARM64_NO_RESULT | ARM64_READS_FLAGS, FLOW_BRANCH};
	}
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (arm64_word_in(mnemonic, groups[i].mnemonics))
			return groups[i].operation;
	return (struct arm64_operation){family_effects(mnemonic)};
}
