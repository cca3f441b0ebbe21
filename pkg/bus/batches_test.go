package bus

import (
	"fmt"
	"strings"
	"testing"
)

func TestABatchOfFormat1OpensAndALaterOneIsRefused(t *testing.T) {
	const format1 = `{"format":1,"id":"5d41402abc4b2a76b9719d911017c592","at":"2026-03-04T09:30:00Z","by":"ana","playbooks":["refunds"],"rejected":2,"keys":["7d793037a0760186574b0282f2f435e7"]}`
	batch, err := decodeBatch([]byte(format1))
	if got := fmt.Sprint(batch); err != nil || got != "{1 5d41402abc4b2a76b9719d911017c592 2026-03-04 09:30:00 +0000 UTC ana [refunds] 2 [7d793037a0760186574b0282f2f435e7]}" {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := decodeBatch([]byte(strings.Replace(format1, `"format":1`, `"format":2`, 1))); err == nil {
		t.Error("a later format was read")
	}
}
