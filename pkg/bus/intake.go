package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// Submission is a message that a producer published to gavel.submit.
type Submission struct {
	Data []byte
	// Attempt is the same each time this message is delivered, and differs between messages.
	Attempt string
}

// ServeIntake hands submissions to handle, in order, and runs the work that it
// returns concurrently, until ctx ends. A submission is kept until its work returns nil.
//
// Once work returns ErrFull, producers are refused until a submission that had to wait
// gets in. Otherwise they would use up the space that is kept for accepted cases.
func (b *Bus) ServeIntake(ctx context.Context, shift Shift, handle func(Submission) func(context.Context) error) {
	ctx = undated{ctx}
	b.consume(ctx, []string{submitStream}, intakeQueue, shift, func(msg jetstream.Msg) func(context.Context) error {
		meta, err := msg.Metadata()
		if err != nil {
			return func(context.Context) error { return err }
		}
		work := handle(Submission{Data: msg.Data(), Attempt: fmt.Sprint(meta.Sequence.Stream, meta.Timestamp.UnixNano())})
		return func(ctx context.Context) error {
			err := work(ctx)
			switch {
			case errors.Is(err, ErrFull):
				return errors.Join(err, b.listenOn(ctx, shutSubject))
			case err == nil && meta.NumDelivered > 1:
				return b.listenOn(ctx, submitSubject)
			}
			return err
		}
	})
}

// listenOn sets the submit stream's subject. A lower limit would not do to turn producers away: it drops messages.
func (b *Bus) listenOn(ctx context.Context, subject string) error {
	info, err := b.streamInfo(ctx, submitStream)
	if err != nil || slices.Contains(info.Config.Subjects, subject) {
		return err
	}
	info.Config.Subjects = []string{subject}
	_, err = b.js.UpdateStream(ctx, info.Config)
	return err
}
