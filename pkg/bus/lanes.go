package bus

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Each playbook has a lane: its own consumers for the roles, so that its backlog is never ahead of another's task.
// The first playbook's lane has no mark. The others' tasks carry one, as in blue-l1 and blue-p1-l1.

const (
	laneMark = "-l"
	// usesLanes lists the playbooks in order of arrival.
	usesLanes = "lanes"
	// mostLanes bounds the consumers. Later playbooks share lanes in turn.
	mostLanes = 12
)

func laneSuffix(lane int) string {
	if lane == 0 {
		return ""
	}
	return laneMark + strconv.Itoa(lane)
}

// inLane marks the role in a record's or a seat's subject.
func inLane(subject string, lane int) string {
	last := strings.LastIndexByte(subject, '.')
	return subject[:last] + laneSuffix(lane) + subject[last:]
}

// laneOf gives a playbook a lane if it has none.
func (b *Bus) laneOf(ctx context.Context, playbook string) (int, error) {
	if playbook == "" {
		return 0, nil
	}
	keys, err := b.usesKeys(ctx)
	if err != nil {
		return 0, err
	}
	if i := slices.Index(strings.Fields(string(keys[usesPrefix+usesLanes])), playbook); i >= 0 {
		return i % mostLanes, nil
	}
	leave, err := b.opening.enter(ctx, 0, 1)
	if err != nil {
		return 0, err
	}
	defer leave()
	defer b.uses.forget()
	for {
		listed, revision, err := b.readFromLeader(ctx, stateBucket, usesPrefix+usesLanes)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return 0, err
		}
		names := strings.Fields(string(listed))
		if i := slices.Index(names, playbook); i >= 0 {
			return i % mostLanes, nil
		}
		err = b.updateKey(ctx, stateBucket, usesPrefix+usesLanes, []byte(strings.Join(append(names, playbook), " ")), revision)
		if !errors.Is(err, ErrConflict) {
			return len(names) % mostLanes, err
		}
	}
}
