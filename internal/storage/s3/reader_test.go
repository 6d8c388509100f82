package s3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// A probe is a reader of bytes in memory that counts what it asks for.
type probe struct {
	*reader
	t               *testing.T
	data            []byte
	requests, bytes atomic.Int64
}

func newProbe(t *testing.T, data []byte, limit, allowance int64) *probe {
	p, budget := &probe{t: t, data: data}, memory.NewBudget(limit)
	p.reader = newReader(t.Context(), func(_ context.Context, into []byte, offset int64) error {
		p.requests.Add(1)
		p.bytes.Add(int64(copy(into, data[offset:offset+int64(len(into))])))
		return nil
	}, int64(len(data)), budget.NewAccount("test"), allowance)
	t.Cleanup(func() {
		must(t, p.Close())
		if budget.Trim(); budget.Used() != 0 || p.account.Peak() > allowance {
			t.Errorf("%d bytes are left, and the peak was %d of %d", budget.Used(), p.account.Peak(), allowance)
		}
	})
	return p
}

func (p *probe) read(offset, n int) {
	p.t.Helper()
	got, want := make([]byte, n), p.data[min(offset, len(p.data)):min(offset+n, len(p.data))]
	read, err := p.ReadAt(got, int64(offset))
	if !bytes.Equal(got[:read], want) || (len(want) < n) != errors.Is(err, io.EOF) || len(want) == n && err != nil {
		p.t.Fatalf("%d bytes at %d: got %d, %v", n, offset, read, err)
	}
}

func (p *probe) cost(maxRequests, maxBytes int) {
	p.t.Helper()
	p.Expect()
	if requests, fetched := p.requests.Load(), p.bytes.Load(); requests > int64(maxRequests) || fetched > int64(maxBytes) {
		p.t.Errorf("%d requests for %d bytes, want at most %d for %d", requests, fetched, maxRequests, maxBytes)
	}
}

func TestAnyReadsGiveTheObjectsBytes(t *testing.T) {
	random, data := rand.New(rand.NewPCG(1, 2)), noise(10<<20)
	for range 60 {
		p := newProbe(t, data, 1<<(16+random.IntN(11)), 1<<(15+random.IntN(12)))
		for offset, step := 0, 0; step < 60; step++ {
			switch random.IntN(12) {
			case 0:
				spans := make([]storage.Span, random.IntN(20))
				for i := range spans {
					offset = random.IntN(len(data))
					spans[i] = storage.Span{Offset: int64(offset), Length: random.Int64N(1 << random.IntN(24))}
				}
				p.Expect(spans...)
			case 1:
				offset = random.IntN(len(data) + 10)
			}
			n := random.IntN(1 << random.IntN(21))
			p.read(offset, n)
			offset += n
		}
	}
}

func TestAFooterIsOneRequest(t *testing.T) {
	p := newProbe(t, noise(1<<20), 1<<30, 1<<20)
	p.read(1<<20-8, 8)
	p.read(1<<20-8-5000, 5000)
	p.cost(1, minPieceBytes)
}

func TestAStreamTakesFewRequests(t *testing.T) {
	const size, read = 40 << 20, 32 << 20
	p := newProbe(t, make([]byte, size), 1<<30, 32<<20)
	for offset := 0; offset < read; offset += 4096 {
		p.read(offset, 4096)
	}
	p.cost(40, size)
}

// Columns are read a page of each in turn, with a header whose read runs on into the page.
func TestColumnsAreFetchedOnce(t *testing.T) {
	for _, c := range []struct{ columns, chunk, page, allowance, requests int }{
		{4, 8 << 20, 128 << 10, 64 << 20, 8},
		{4, 8 << 20, 128 << 10, 4 << 20, 128},
		{200, 8 << 10, 1 << 10, 4 << 20, 1},
	} {
		p := newProbe(t, noise(c.columns*c.chunk), 1<<30, int64(c.allowance))
		var spans []storage.Span
		for column := range c.columns {
			spans = append(spans, storage.Span{Offset: int64(column * c.chunk), Length: int64(c.chunk)})
		}
		p.Expect(spans...)
		for at := 0; at < c.chunk; at += c.page {
			for column := range c.columns {
				p.read(column*c.chunk+at, 512)
				p.read(column*c.chunk+at+30, c.page-30)
			}
		}
		p.cost(c.requests, len(p.data))
	}
}
