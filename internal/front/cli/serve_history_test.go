package cli

import (
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

func TestHistoryIsBoundedAndKeepsRunningQueriesAndJoins(t *testing.T) {
	h := newHistory(profile.Application{}, runRecorder{})
	observe := h.observer(new(engine.Session))
	observe(&profile.Profile{ID: 0, State: profile.Unfinished, Plan: &profile.Node{}})
	observe(&profile.Profile{ID: 1, State: profile.Succeeded, Plan: &profile.Node{Join: &profile.Join{}}})
	id := 2
	run := func(n int, sql string) []*profile.Profile {
		for range n {
			observe(&profile.Profile{ID: id, State: profile.Unfinished, Plan: &profile.Node{}})
			observe(&profile.Profile{ID: id, State: profile.Succeeded, Plan: &profile.Node{}, SQL: sql})
			id++
		}
		return h.whole().Queries
	}
	if kept := run(maxKeptQueries+10, ""); len(kept) != 2+maxKeptQueries || kept[0].ID != 0 || kept[1].ID != 1 || kept[2].ID != 12 {
		t.Errorf("kept %d queries, from %d, %d, %d", len(kept), kept[0].ID, kept[1].ID, kept[2].ID)
	}
	if kept := run(3, strings.Repeat("x", maxKeptBytes/2)); len(kept) != 3 {
		t.Errorf("kept %d queries, of which one large one fits", len(kept))
	}
}
