package playbook

// Sampling has people decide a share of the released verdicts again, without seeing them.
type Sampling struct {
	// Sample is that share.
	Sample float64 `json:"sample,omitempty"`
	// PauseAbove is the error rate above which a route holds its cases. Zero means that none does.
	PauseAbove float64 `json:"pause_above,omitempty"`
}

func (s *source) checkSampling(p *Playbook) {
	sample, limit := p.Audit.Sample, p.Audit.PauseAbove
	if s.has("audit") && (sample <= 0 || sample > 1) {
		s.fail(keyPath{"audit", "sample"}, "give the share of verdicts to audit, above 0 and up to 1: 0.02 is 2%%")
	}
	if s.has("audit", "pause_above") && (limit <= 0 || limit >= 1) {
		s.fail(keyPath{"audit", "pause_above"}, "give the highest error rate to bear, between 0 and 1: 0.03 is 3%%")
	}
}
