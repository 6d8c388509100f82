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

// A clusterClient is an engine's way to a cluster. It connects when the first query is planned.
type clusterClient struct {
	master  string
	worker  string
	scratch string // that the driver and the executors share

	// mu guards the fields below. It is held while the client connects, so that it does so once.
	mu     sync.Mutex
	runner driver.Runner
	spark  *sparkconnect.Spark // the runner, unless a test has given one
}

// newClusterClient returns nil if the options name no cluster.
func newClusterClient(o Options) (*clusterClient, error) {
	if o.Master == "" && o.Testing.Runner == nil {
		if o.Worker != "" {
			return nil, errors.New("a worker program needs a master")
		}
		return nil, nil
	}
	if o.Scratch == "" {
		return nil, errors.New(
			"a master needs a scratch folder that this machine and the executors share, or an s3:// prefix")
	}
	scratch, err := o.Registry.Stores.ParsePath(o.Scratch)
	if err != nil {
		return nil, err
	}
	if !storage.IsURL(scratch) {
		if scratch, err = filepath.Abs(scratch); err != nil {
			return nil, err
		}
	}
	return &clusterClient{master: o.Master, worker: o.Worker, scratch: scratch, runner: o.Testing.Runner}, nil
}

func (c *clusterClient) connect(ctx context.Context) (driver.Runner, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runner == nil {
		spark, err := sparkconnect.Connect(ctx, c.master, c.worker)
		if err != nil {
			return nil, err
		}
		c.spark = spark
		c.runner = spark
	}
	return c.runner, nil
}

func (c *clusterClient) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spark != nil {
		_ = c.spark.Close() // Nothing depends on a farewell.
	}
}

// cluster returns the engine's cluster, if it has one, and makes the plan's resources those of its tasks.
func (s *statement) cluster(ctx context.Context, config *physical.Config) (schedule.Cluster, error) {
	e := s.session.engine
	if e.cluster == nil {
		return nil, nil
	}
	runner, err := e.cluster.connect(ctx)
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
	return driver.New(driver.Options{
		Runner:    runner,
		Settings:  config.Cluster,
		Slots:     config.Threads,
		Memory:    e.admission.Granted(ctx),
		Scratch:   e.cluster.scratch,
		Store:     e.store(context.WithoutCancel(ctx), s.settings.All()),
		Access:    e.options.Registry.Stores.WorkerSettings(s.settings.All()),
		Dir:       dir,
		IsPrivate: s.privateFiles(ctx),
		Variants:  e.options.Registry.variants(),
		MaxFanIn:  e.options.Testing.MaxFanIn,
	}), nil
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
	o.Memory = task.Memory
	o.Threads = task.Threads
	e, err := New(o)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	access := maps.All(task.Access)
	return worker.Run(ctx, task, worker.Options{
		Functions: e.options.Registry.Functions,
		Variants:  e.options.Registry.variants(),
		Store:     e.store(context.WithoutCancel(ctx), access),
		Host: schedule.Host{
			Budget:   e.budget,
			Memory:   o.Memory,
			Threads:  o.Threads,
			Disk:     e.disk,
			Tables:   &table.Query{Store: e.store(ctx, access), Memory: e.options.Memory, OnWorker: true},
			Progress: &schedule.Progress{},
		},
	})
}
