package scratch

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onBothMedia(t *testing.T, test func(t *testing.T, store storage.Store, root string)) {
	s3test.Start(t)
	var clients s3.Clients
	t.Cleanup(clients.Close)
	objects := clients.NewStore(t.Context(), storage.Options{
		Settings: maps.All(map[string]string{}), Budget: memory.NewBudget(64 << 20), BufferBytes: 8 << 20,
	})
	store := storage.Router{Files: storage.Local{}, Objects: objects}
	t.Run("folder", func(t *testing.T) { test(t, store, t.TempDir()) })
	t.Run("store", func(t *testing.T) { test(t, store, "s3://"+s3test.Bucket+"/scratch") })
}

func begin(t *testing.T, store storage.Store, root string, term time.Duration) *Run {
	r, err := Begin(store, root, term)
	must(t, err)
	t.Cleanup(func() { must(t, r.End()) })
	_, err = r.Write("plan", []byte("a plan"))
	must(t, err)
	return r
}

// kill leaves the run as a driver does that is killed.
func (r *Run) kill() {
	r.stop()
	r.renewing.Wait()
}

func TestOnlyRunsWhoseLeaseHasExpiredAreSwept(t *testing.T) {
	onBothMedia(t, func(t *testing.T, store storage.Store, root string) {
		const short = 20 * time.Millisecond
		other := At(store, storage.Join(root, "not-a-run"))
		must(t, errors.Join(other.make(), other.touch("data")))
		dead, halfEnded := begin(t, store, root, time.Hour), begin(t, store, root, time.Hour)
		dead.kill()
		halfEnded.kill()
		must(t, halfEnded.RemoveAll(leaseName))
		time.Sleep(2 * short)
		if begin(t, store, root, time.Hour); !dead.Has("plan") || !halfEnded.Has("plan") {
			t.Error("a run was swept within its term")
		}
		if begin(t, store, root, short); dead.Has("plan") || halfEnded.Has("plan") || !other.Has("data") {
			t.Error("the dead runs, and only they, should be gone")
		}
	})
}

func TestWorkerLearnsThatItIsNotWanted(t *testing.T) {
	onBothMedia(t, func(t *testing.T, store storage.Store, root string) {
		r := begin(t, store, root, time.Hour)
		r.kill()
		if err := r.Watch(t.Context(), "plan", time.Millisecond); !errors.Is(err, ErrExpired) {
			t.Errorf("with a dead driver: %v", err)
		}
		must(t, r.RemoveAll("plan"))
		if err := r.Watch(t.Context(), "plan", time.Hour); !errors.Is(err, ErrWithdrawn) {
			t.Errorf("with no plan: %v", err)
		}
	})
}

func TestLeaseIsRenewed(t *testing.T) {
	onBothMedia(t, func(t *testing.T, store storage.Store, root string) {
		r := begin(t, store, root, renewals*time.Millisecond)
		first, err := r.stat(leaseName)
		for now := first; err == nil && now.Modified.Equal(first.Modified); time.Sleep(time.Millisecond) {
			now, err = r.stat(leaseName)
		}
		must(t, err)
	})
}
