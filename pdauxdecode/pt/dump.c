/* -D: Intel PT packets as text. */
#include <intel-pt.h>
#include <inttypes.h>

#include "pdauxdecode/pt/pt.h"

static const char *name_of(enum pt_packet_type type)
{
	static const char *const names[] = {
		[ppt_psb] = "PSB",   [ppt_psbend] = "PSBEND",	[ppt_fup] = "FUP",
		[ppt_tip] = "TIP",   [ppt_tip_pge] = "TIP.PGE", [ppt_tip_pgd] = "TIP.PGD",
		[ppt_tnt_8] = "TNT", [ppt_tnt_64] = "TNT",	[ppt_mode] = "MODE",
		[ppt_pip] = "PIP",   [ppt_vmcs] = "VMCS",	[ppt_cbr] = "CBR",
		[ppt_tsc] = "TSC",   [ppt_tma] = "TMA",		[ppt_mtc] = "MTC",
		[ppt_cyc] = "CYC",   [ppt_stop] = "TRACESTOP",	[ppt_ovf] = "OVF",
		[ppt_mnt] = "MNT",   [ppt_exstop] = "EXSTOP",	[ppt_mwait] = "MWAIT",
		[ppt_pwre] = "PWRE", [ppt_pwrx] = "PWRX",	[ppt_ptw] = "PTWRITE",
	};

	return type < PD_COUNT(names) && names[type] ? names[type] : "unknown";
}

/* False if the packet has no one number to show. */
static bool find_number(const struct pt_packet *p, uint64_t *number)
{
	bool has_ip = p->type == ppt_fup || p->type == ppt_tip || p->type == ppt_tip_pge ||
		      p->type == ppt_tip_pgd;

	if (has_ip && p->payload.ip.ipc != pt_ipc_suppressed)
		*number = p->payload.ip.ip; /* only the bytes that changed */
	else if (p->type == ppt_pip)
		*number = p->payload.pip.cr3;
	else if (p->type == ppt_vmcs)
		*number = p->payload.vmcs.base;
	else if (p->type == ppt_cbr)
		*number = p->payload.cbr.ratio;
	else if (p->type == ppt_tsc)
		*number = p->payload.tsc.tsc;
	else if (p->type == ppt_mtc)
		*number = p->payload.mtc.ctc;
	else if (p->type == ppt_cyc)
		*number = p->payload.cyc.value;
	else if (p->type == ppt_mnt)
		*number = p->payload.mnt.payload;
	else if (p->type == ppt_mwait)
		*number = p->payload.mwait.hints;
	else if (p->type == ppt_ptw)
		*number = p->payload.ptw.payload;
	else
		return false;
	return true;
}

static void dump_payload(FILE *out, const struct pt_packet *p)
{
	const struct pt_packet_mode *mode = &p->payload.mode;
	uint64_t number;

	if (find_number(p, &number)) {
		fprintf(out, " 0x%" PRIx64, number);
	} else if (p->type == ppt_tnt_8 || p->type == ppt_tnt_64) {
		fputc(' ', out);
		for (unsigned n = p->payload.tnt.bit_size; n--;)
			fputc(p->payload.tnt.payload >> n & 1 ? 'T' : 'N', out);
	} else if (p->type == ppt_mode && mode->leaf == pt_mol_exec) {
		fprintf(out, ".Exec %d", mode->bits.exec.csl ? 64 : mode->bits.exec.csd ? 32 : 16);
	} else if (p->type == ppt_mode) {
		fprintf(out, ".TSX inside=%d aborted=%d", mode->bits.tsx.intx, mode->bits.tsx.abrt);
	} else if (p->type == ppt_tma) {
		fprintf(out, " CTC 0x%x FC 0x%x", p->payload.tma.ctc, p->payload.tma.fc);
	}
}

void dump_pt(FILE *out, struct pd_reader *in, const struct aux_data *data)
{
	struct pt_config config = { .size = sizeof(config),
				    .begin = (uint8_t *)data->bytes.pos,
				    .end = (uint8_t *)data->bytes.end };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	int status = decoder ? pt_pkt_sync_set(decoder, 0) : -pte_eos;

	fprintf(out, "Intel PT data at byte %" PRIu64 ", CPU %d, thread %d\n", data->offset,
		data->cpu, data->tid);
	for (uint64_t at; status >= 0 && pt_pkt_get_offset(decoder, &at) >= 0;) {
		struct pt_packet packet;

		status = pt_pkt_next(decoder, &packet, sizeof(packet));
		if (status >= 0 && packet.type != ppt_pad) {
			fprintf(out, "  +%06" PRIx64 " %s", at, name_of(packet.type));
			dump_payload(out, &packet);
			fputc('\n', out);
		} else if (status < 0 && status != -pte_eos) {
			pd_reader_damage(in, data->offset + at, "a bad Intel PT packet: %s",
					 pt_errstr(pt_errcode(status)));
			status = pt_pkt_sync_forward(decoder);
		}
	}
	pt_pkt_free_decoder(decoder);
}
