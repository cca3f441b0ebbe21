package client_test

import (
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestAProducerIsToldHowToSendAFile(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Workers: -1})
	producer := must(client.ConnectProducer(bed.NATSURL, bus.Options{}))
	defer producer.Close()
	c := bare("a")
	c.Evidence = []ledger.Evidence{ledger.Attach("note", "note.txt", []byte("Paid."))}
	wantRefusal(t, producer.Submit(bed.Ctx, c), client.ErrRejected, "upload it to the API")
}
