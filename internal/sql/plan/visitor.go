package plan

// A Visitor answers one question for every kind of node.
type Visitor[T any] interface {
	Scan(n *Scan) T
	Values(n *Values) T
	Range(n *Range) T
	Filter(n *Filter) T
	Project(n *Project) T
	Join(n *Join) T
	Aggregate(n *Aggregate) T
	Window(n *Window) T
	Sort(n *Sort) T
	Limit(n *Limit) T
	Union(n *Union) T
	Generate(n *Generate) T
	Expand(n *Expand) T
	Repartition(n *Repartition) T
	Hint(n *Hint) T
	Recursion(n *Recursion) T
	LastLevel(n *LastLevel) T
	Shared(n *Shared) T
	Cached(n *Cached) T
	Write(n *Write) T
}

// Visit returns the visitor's answer for one node.
func Visit[T any](n Node, v Visitor[T]) T {
	answer, _ := n.accept(untyped[T]{v}).(T) // It is a T, or else a nil interface.
	return answer
}

func (n *Scan) accept(v Visitor[any]) any        { return v.Scan(n) }
func (n *Values) accept(v Visitor[any]) any      { return v.Values(n) }
func (n *Range) accept(v Visitor[any]) any       { return v.Range(n) }
func (n *Filter) accept(v Visitor[any]) any      { return v.Filter(n) }
func (n *Project) accept(v Visitor[any]) any     { return v.Project(n) }
func (n *Join) accept(v Visitor[any]) any        { return v.Join(n) }
func (n *Aggregate) accept(v Visitor[any]) any   { return v.Aggregate(n) }
func (n *Window) accept(v Visitor[any]) any      { return v.Window(n) }
func (n *Sort) accept(v Visitor[any]) any        { return v.Sort(n) }
func (n *Limit) accept(v Visitor[any]) any       { return v.Limit(n) }
func (n *Union) accept(v Visitor[any]) any       { return v.Union(n) }
func (n *Generate) accept(v Visitor[any]) any    { return v.Generate(n) }
func (n *Expand) accept(v Visitor[any]) any      { return v.Expand(n) }
func (n *Repartition) accept(v Visitor[any]) any { return v.Repartition(n) }
func (n *Hint) accept(v Visitor[any]) any        { return v.Hint(n) }
func (n *Recursion) accept(v Visitor[any]) any   { return v.Recursion(n) }
func (n *LastLevel) accept(v Visitor[any]) any   { return v.LastLevel(n) }
func (n *Shared) accept(v Visitor[any]) any      { return v.Shared(n) }
func (n *Cached) accept(v Visitor[any]) any      { return v.Cached(n) }
func (n *Write) accept(v Visitor[any]) any       { return v.Write(n) }

// An untyped is a visitor as a node takes it, since the methods of an interface can have no type parameters.
type untyped[T any] struct{ typed Visitor[T] }

func (u untyped[T]) Scan(n *Scan) any               { return u.typed.Scan(n) }
func (u untyped[T]) Values(n *Values) any           { return u.typed.Values(n) }
func (u untyped[T]) Range(n *Range) any             { return u.typed.Range(n) }
func (u untyped[T]) Filter(n *Filter) any           { return u.typed.Filter(n) }
func (u untyped[T]) Project(n *Project) any         { return u.typed.Project(n) }
func (u untyped[T]) Join(n *Join) any               { return u.typed.Join(n) }
func (u untyped[T]) Aggregate(n *Aggregate) any     { return u.typed.Aggregate(n) }
func (u untyped[T]) Window(n *Window) any           { return u.typed.Window(n) }
func (u untyped[T]) Sort(n *Sort) any               { return u.typed.Sort(n) }
func (u untyped[T]) Limit(n *Limit) any             { return u.typed.Limit(n) }
func (u untyped[T]) Union(n *Union) any             { return u.typed.Union(n) }
func (u untyped[T]) Generate(n *Generate) any       { return u.typed.Generate(n) }
func (u untyped[T]) Expand(n *Expand) any           { return u.typed.Expand(n) }
func (u untyped[T]) Repartition(n *Repartition) any { return u.typed.Repartition(n) }
func (u untyped[T]) Hint(n *Hint) any               { return u.typed.Hint(n) }
func (u untyped[T]) Recursion(n *Recursion) any     { return u.typed.Recursion(n) }
func (u untyped[T]) LastLevel(n *LastLevel) any     { return u.typed.LastLevel(n) }
func (u untyped[T]) Shared(n *Shared) any           { return u.typed.Shared(n) }
func (u untyped[T]) Cached(n *Cached) any           { return u.typed.Cached(n) }
func (u untyped[T]) Write(n *Write) any             { return u.typed.Write(n) }
