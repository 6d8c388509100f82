package engine

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/driver"
	"github.com/dovetail/dovetail/internal/run/cluster/sparkconnect"
	"github.com/dovetail/dovetail/internal/run/cluster/worker"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
)

// A link is an engine's way to a cluster. It connects when the first query is planned.
type link struct {
	master, worker string
	scratch        string

	mu     sync.Mutex
	runner driver.Runner
	spark  *sparkconnect.Spark
}

// newLink takes the scratch folder from the options if there is a cluster. The driver then spills to the default one.
func newLink(o *Options) (*link, error) {
	if o.Master == "" && o.Testing.Runner == nil {
		if o.Worker != "" {
			return nil, errors.New("a worker program needs a master")
		}
		return nil, nil
	}
	if o.Scratch == "" {
		return nil, errors.New("a master needs a scratch folder that this machine and the executors share, or an s3:// prefix")
	}
	scratch, err := o.Registry.Stores.ParsePath(o.Scratch)
	if err == nil && !storage.IsURL(scratch) {
		scratch, err = filepath.Abs(scratch)
	}
	o.Scratch = ""
	return &link{master: o.Master, worker: o.Worker, scratch: scratch, runner: o.Testing.Runner}, err
}

func (l *link) connect(ctx context.Context) (_ driver.Runner, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runner == nil {
		if l.spark, err = sparkconnect.Connect(ctx, l.master, l.worker); err != nil {
			return nil, err
		}
		l.runner = l.spark
	}
	return l.runner, nil
}

func (l *link) close() {
	if l != nil && l.spark != nil {
		_ = l.spark.Close() // Nothing depends on a farewell.
	}
}

// cluster returns the engine's cluster, if it has one, and makes the plan's resources those of its tasks.
func (s *statement) cluster(ctx context.Context, config *physical.Config) (*schedule.Cluster, error) {
	e := s.session.engine
	if e.link == nil {
		return nil, nil
	}
	runner, err := e.link.connect(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	config.OnCluster = true
	config.Memory = config.Cluster.TaskMemory
	config.Threads = config.Cluster.Slots.Or(runner.Slots())
	return &schedule.Cluster{Remote: driver.New(driver.Options{
		Runner:    runner,
		Settings:  config.Cluster,
		Slots:     config.Threads,
		Memory:    e.granted(ctx),
		Scratch:   e.link.scratch,
		Store:     e.store(context.WithoutCancel(ctx), s.settings.All()),
		Access:    e.options.Registry.Stores.WorkerSettings(s.settings.All()),
		Dir:       dir,
		IsPrivate: s.privateFiles(ctx),
		Variants:  e.options.Registry.variants(),
		MaxFanIn:  e.options.Testing.MaxFanIn,
	})}, nil
}

// variants returns a value of each type that the registry can put in a plan, for the codec that carries
// plans to workers.
func (r *Registry) variants() []any {
	variants := r.Formats.Variants()
	for _, prototype := range r.Providers.Prototypes() {
		variants = append(variants, prototype)
	}
	return variants
}

// privateFiles returns the test for a file that no worker can read: a cache's, or one in the session's sandbox.
func (s *statement) privateFiles(ctx context.Context) func(path string) bool {
	e := s.session.engine
	scratch := storage.AsPrefix(e.scratch)
	sandbox := s.session.sandbox
	objects := e.objects(ctx, s.settings.All())
	return func(path string) bool {
		return strings.HasPrefix(path, scratch) || sandbox != nil && sandbox.Holds(objects, path)
	}
}

// Work carries out a task of a cluster, and returns the line to print. The task sets the memory and the threads.
// An error means that another attempt may do better.
func Work(ctx context.Context, line string, o Options) (answer string, err error) {
	task, err := cluster.ParseTask(line)
	if err != nil {
		return "", err
	}
	o.Memory, o.Threads = task.Memory, task.Threads
	e, err := New(o)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	place := schedule.Place{
		Budget: e.budget, Memory: o.Memory, Threads: o.Threads, Disk: e.disk,
		Tables:   &table.Query{Store: e.store(ctx, maps.All(task.Access)), Memory: e.options.Memory, OnWorker: true},
		Progress: &schedule.Progress{},
	}
	lasting := e.store(context.WithoutCancel(ctx), maps.All(task.Access))
	return worker.Run(ctx, task, worker.Options{Functions: e.options.Registry.Functions, Place: place, Store: lasting, Variants: e.options.Registry.variants()})
}
