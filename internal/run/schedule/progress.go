package schedule

import "sync"

// A Progress says how far an execution is. It is safe for concurrent use.
type Progress struct {
	mu sync.Mutex
	// The running stage takes the query from one fraction to another.
	from, to    float64
	done, tasks int
}

// Reset starts again from nothing.
func (p *Progress) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.to = 0
	p.startAt(0, 0)
}

// Read returns the work done and all work, which is 0 before the first stage.
func (p *Progress) Read() (done, total int64) {
	const units = 10_000
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.to == 0 {
		return 0, 0
	}
	return int64(units * p.fraction()), units
}

func (p *Progress) fraction() float64 {
	return p.from + (p.to-p.from)*float64(p.done)/float64(max(p.tasks, 1))
}

// startAt has so many tasks, none of them done, take the query on from a fraction.
func (p *Progress) startAt(from float64, tasks int) {
	p.from = from
	p.done = 0
	p.tasks = tasks
}

// beginStage starts a stage that has the given number after it. It gets an equal part of what is left.
func (p *Progress) beginStage(later int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startAt(p.to, 0)
	p.to = p.from + (1-p.from)/float64(later+1)
}

// beginTasks spreads what is left of the stage over the tasks. A stage of a few tasks is likely to
// be brief, so it leaves most of its part to those after it.
func (p *Progress) beginTasks(tasks int) {
	const tasksOfALongStage = 8
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startAt(p.fraction(), tasks)
	if p.to < 1 && tasks < tasksOfALongStage {
		p.to = p.from + (p.to-p.from)*float64(tasks)/tasksOfALongStage
	}
}

func (p *Progress) finishTask() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
}
