package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Submission is a message that a producer published to gavel.submit.
type Submission struct {
	Data []byte
	// Attempt is the same each time this message is delivered, and differs between messages.
	Attempt string
	// By is who the producer says has submitted it.
	By string
}

const submitterHeader = "Gavel-By"

// ServeIntake hands submissions to handle, in order, and runs the work that it
// returns concurrently, until ctx ends. A submission is kept until its work returns nil.
//
// Once work returns ErrFull, producers are refused until a submission that had to wait
// gets in. Otherwise they would use up the space that is kept for accepted cases.
func (b *Bus) ServeIntake(ctx context.Context, shift Shift, handle func(Submission) func(context.Context) error) {
	b.broker.Consume(undated{ctx}, []string{submitStream}, intakeQueue, shift, func(msg *Message, delivery int) func(context.Context) error {
		work := handle(Submission{Data: msg.Data, Attempt: fmt.Sprint(msg.Sequence, msg.Time.UnixNano()), By: strings.Join(msg.Header[submitterHeader], "\n")})
		return func(ctx context.Context) error {
			err := work(ctx)
			switch {
			case errors.Is(err, ErrFull):
				return errors.Join(err, b.broker.SetIntake(ctx, false))
			case err == nil && delivery > 1:
				return b.broker.SetIntake(ctx, true)
			}
			return err
		}
	})
}
