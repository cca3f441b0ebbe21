package playbook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/playbook"
)

func TestAuditAndRetentionKeys(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	for _, c := range []struct {
		keys, fault string
		period      time.Duration
	}{
		{keys: "retention: {after: 730d}", period: 730 * day},
		{keys: "retention: {after: 90 Days}", period: 90 * day},
		{keys: "retention: {after: 99999d}", period: 99999 * day},
		{keys: "retention: {after: 2s}", period: 2 * time.Second},
		{keys: "retention: {after: 24m}", fault: "in whole days"},
		{keys: "retention: {after: 2y}", fault: "in whole days"},
		{keys: "retention: {after: 730}", fault: "in whole days"},
		{keys: "retention: {after: 0d}", fault: "in whole days"},
		{keys: "retention: {after: -1d}", fault: "in whole days"},
		{keys: "retention: {after: 999999d}", fault: "in whole days"},
		{keys: "retention: {}", fault: "in whole days"},
		{keys: "audit: {sample: 1}"},
		{keys: "audit: {sample: 2}", fault: "0.02 is 2%"},
		{keys: "audit: {pause_above: 0.03}", fault: "audit.sample"},
		{keys: "audit: {sample: 0.02, pause_above: 3}", fault: "0.03 is 3%"},
		{keys: "audit: {sample: 0.02, pause_above: 0}", fault: "0.03 is 3%"},
	} {
		path := filepath.Join(t.TempDir(), "playbook.yaml")
		if err := os.WriteFile(path, []byte("name: general\n"+c.keys+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		book, err := playbook.Load(path)
		if err == nil {
			book, err = playbook.Open(book.Bundle())
		}
		if (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) || err == nil && book.Retention.Period() != c.period {
			t.Errorf("%s: got %v", c.keys, err)
		}
	}
}
