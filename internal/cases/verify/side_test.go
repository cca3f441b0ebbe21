package verify_test

import (
	"os"
	"testing"

	"github.com/gavel/gavel/internal/cases/verify"
)

// The first is a case with an answered sample and a lifted legal hold. The second is a route that was paused and resumed.
func TestStoredSideLogsVerify(t *testing.T) {
	for name, records := range map[string]int{"testdata/side1.json": 9, "testdata/route1.json": 3} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		file := parse(t, data)
		if report := verify.Verify(file, verify.Trusted{}); !report.Verified || report.Records != records || file.Count() != records {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}
