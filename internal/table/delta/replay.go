package delta

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// commitReaders is how many commits are read at a time. They are small, so their cost is the store's latency.
const commitReaders = 16

// replay gives the state the actions that make a version: those of the commits back to a checkpoint, and then its own.
// A checkpoint only saves time, so one that cannot be read is passed over if the log has what it was made from.
func (l *log) replay(ctx context.Context, version int64, s *state) error {
	var failure error // of the newest checkpoint that failed
	unread := version // the newest commit that has not been read
	for base := version; base >= 0; base-- {
		for _, c := range l.checkpoints[base] {
			if err := l.readCommits(ctx, base+1, unread, s); err != nil {
				return err
			}
			unread = base
			before := len(s.changes)
			err := l.readCheckpoint(ctx, c, s)
			if err == nil || ctx.Err() != nil || memory.IsExceeded(err) || sqlerr.Is(err, sqlerr.SpillFailed) {
				return err
			}
			s.changes = s.changes[:before]
			if failure == nil {
				failure = err
			}
		}
		switch {
		case l.commits[base] != nil:
		case failure != nil:
			return failure
		default:
			return sqlerr.DeltaTruncatedTransactionLog.New(
				"version %d of %s cannot be rebuilt: commit %d is gone from its log", version, l.table, base)
		}
	}
	return l.readCommits(ctx, 0, unread, s)
}

// readCommits gives the state the commits from first to last.
func (l *log) readCommits(ctx context.Context, first, last int64, s *state) error {
	return parallel.For(ctx, commitReaders, int(last-first+1), func(ctx context.Context, _, i int) error {
		version := first + int64(i)
		tally, err := l.readCommit(ctx, version, s)
		if err != nil {
			return err
		}
		return l.checkCommit(tally, version, s.checksum != nil && version <= s.checksum.version)
	})
}

func (l *log) readCommit(ctx context.Context, version int64, s *state) (tally tally, err error) {
	err = readJSON(l, l.commitPath(version), func(line *commitLine) error {
		tally.count(line)
		s.note(&line.action, version)
		if line.Remove != nil {
			if err := s.remove(line.Remove, version); err != nil {
				return err
			}
		}
		if line.Add != nil {
			if err := s.add(line.Add, version); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return tally, err
}
