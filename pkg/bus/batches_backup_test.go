package bus_test

import (
	"strconv"
	"testing"

	"github.com/gavel/gavel/pkg/bus"
)

func TestBatchesAreRestoredAndOnlyTheLatestListed(t *testing.T) {
	t.Parallel()
	source := emptyDir(t).open(bus.Options{})
	var ids []string
	for i := range 12 {
		ids = append(ids, must(source.bus.PutBatch(source.ctx, bus.Batch{Playbooks: []string{book}, Keys: []string{key(strconv.Itoa(i))}}))(t))
	}
	s := emptyDir(t).restored(source.backup())
	equal(t, "the first batch's case", must(s.bus.Batch(s.ctx, ids[0]))(t).Keys[0], key("0"))
	latest := must(s.bus.LatestBatches(s.ctx, book))(t)
	equal(t, "the batches listed", len(latest), 10)
	equal(t, "the newest", latest[0].ID, ids[11])
}
