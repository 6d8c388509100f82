package schedule

import (
	"context"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/scratch"
	"github.com/dovetail/dovetail/internal/storage"
)

// maxFanIn is the most requests for the files of a store, for each file and each task that reads it.
const maxFanIn = 64

// share puts in files the stores that a job reads, in few enough for its tasks.
func (e *Execution) share(ctx context.Context, j job, spans []span) (map[int]sharedStore, error) {
	readers := map[int]int{}
	for _, tasks := range spans {
		for id := range e.readsOf(j, tasks) {
			readers[id]++
		}
	}
	shared := map[int]sharedStore{}
	for id, count := range readers {
		s := e.stores[id]
		if s.files == nil {
			s.prefixes = append(s.prefixes, e.remote.newPrefix())
			file, err := export(ctx, e.remote.run.Folder, s.prefixes[0]+"rows", s.Store, span{To: s.Partitions()})
			if err != nil {
				return nil, err
			}
			s.files = []shuffle.File{file}
		}
		if writers := s.writers(); writers*count > e.remote.fanIn()*(writers+count) {
			if err := e.merge(ctx, s); err != nil {
				return nil, err
			}
		}
		shared[id] = s.shared()
	}
	return shared, nil
}

func (r *remote) fanIn() int {
	if r.MaxFanIn != 0 {
		return r.MaxFanIn
	}
	return maxFanIn
}

// writers returns how many files have a part of each partition.
func (s *store) writers() (count int) {
	for _, file := range s.files {
		if file.From == 0 {
			count++
		}
	}
	return count
}

func (s *store) shared() sharedStore {
	summary := shuffle.Summary{HasNulls: s.HasNulls(), LargestRow: s.LargestRow()}
	return sharedStore{Columns: s.Columns(), Partitions: s.Partitions(), Summary: summary, Files: s.files, Readers: s.readers}
}

// A merging is the second level of an exchange with many writers and many readers. Its M files fall into √M
// groups, and each task rewrites a span of partitions of one group. A reader then has √M files to ask.
type merging struct {
	Store  sharedStore
	Pieces []mergePiece
}

type mergePiece struct{ Files, Partitions span }

func (e *Execution) merge(ctx context.Context, s *store) error {
	order, groups := merging{Store: s.shared()}, int(math.Ceil(math.Sqrt(float64(s.writers()))))
	weights := make([]float64, s.Partitions())
	for p := range weights {
		weights[p] = float64(s.Size(p).Bytes + 1)
	}
	// Files that an earlier merge made are cut by partition, and a group must not part those of one writer.
	var starts []int
	for i, file := range s.files {
		if file.From == 0 {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(s.files))
	cuts := cutEvenly(weights, math.Ceil(float64(s.Total().Bytes+1)/float64(groups)/e.taskBytes()))
	for group := range groups {
		writers := span{group, group + 1}.scaled(len(starts)-1, groups)
		for _, partitions := range cuts {
			order.Pieces = append(order.Pieces, mergePiece{span{starts[writers.From], starts[writers.To]}, partitions})
		}
	}
	a, old := &assignment{Prefix: e.remote.newPrefix(), Order: order}, s.prefixes
	s.prefixes, s.files = append(slices.Clip(old), a.Prefix), nil
	err := e.assign(ctx, a, len(order.Pieces), func(_ context.Context, _ int, r *report) error {
		if s.files = append(s.files, r.Rows); r.Failure != nil {
			return r.Failure.err()
		}
		s.metrics.Events["tasks that merged its files"]++
		return nil
	})
	if err == nil {
		e.remote.discard(old)
		s.prefixes = []string{a.Prefix}
	}
	return err
}

func (m merging) fulfil(ctx context.Context, a *attempt) (err error) {
	piece, from := m.Pieces[a.number], m.Store
	from.Files = from.Files[piece.Files.From:piece.Files.To]
	s, err := a.openShared(1, from)
	if err == nil {
		err = a.load(ctx, a.folder, s, []shuffle.Range{{From: piece.Partitions.From, To: piece.Partitions.To}})
	}
	if err == nil {
		a.report.Rows, err = export(ctx, a.folder, a.prefix+"rows", s.Store, piece.Partitions)
	}
	return err
}

// discard removes the files of jobs that nobody will read again. What it leaves goes with the run.
func (r *remote) discard(prefixes []string) {
	for _, prefix := range prefixes {
		_ = r.run.RemoveAll(prefix)
	}
}

func export(ctx context.Context, folder scratch.Folder, name string, s *shuffle.Store, partitions span) (shuffle.File, error) {
	out, err := folder.Create(name)
	if err != nil {
		return shuffle.File{}, err
	}
	defer out.Abort()
	file, err := s.Export(ctx, out, partitions.From, partitions.To)
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return shuffle.File{}, err
	}
	file.Name = name
	return file, nil
}

// fetch brings all rows of a store to the driver.
func (e *Execution) fetch(ctx context.Context, s *store) error {
	if !s.isAway {
		return nil
	}
	s.isAway = false
	return e.load(ctx, e.remote.run.Folder, s, []shuffle.Range{{To: s.Partitions()}})
}

func (e *Execution) load(ctx context.Context, folder scratch.Folder, s *store, ranges []shuffle.Range) error {
	open := func(f shuffle.File) (storage.Reader, error) { return folder.Open(f.Name, f.Bytes()) }
	return s.Import(ctx, open, s.files, ranges, e.transfers(folder.Readers()))
}
