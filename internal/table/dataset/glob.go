package dataset

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// Limits on a path.
const (
	MaxPathBytes    = 64 << 10
	MaxAlternatives = 10_000 // the patterns that its {a,b} groups expand to
)

const wildcards = `*?[\`

// glob returns what matches a pattern in Hadoop's syntax. Something whose very name is the pattern comes first.
func (l *lister) glob(ctx context.Context, pattern string) ([]string, error) {
	if len(pattern) > MaxPathBytes {
		return nil, sqlerr.InvalidPath.New("a path has %d bytes, and the limit is %d", len(pattern), MaxPathBytes)
	}
	if _, err := l.store.statTree(pattern); err == nil {
		return []string{pattern}, nil
	}
	alternatives, err := expandBraces(pattern)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, alternative := range alternatives {
		rest, absolute := strings.CutPrefix(alternative, "/")
		dir := ""
		if absolute {
			dir = "/"
		}
		if matches, err = l.match(ctx, matches, dir, rest); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// match appends what matches a pattern, free of braces, from the folder dir.
func (l *lister) match(ctx context.Context, matches []string, dir, pattern string) ([]string, error) {
	wild := strings.IndexAny(pattern, wildcards)
	if wild < 0 {
		found := storage.Join(dir, pattern)
		if _, err := l.store.statTree(found); storage.IsAbsent(err) {
			return matches, nil
		}
		return append(matches, found), ctx.Err()
	}
	start := strings.LastIndexByte(pattern[:wild], '/') + 1
	dir = storage.Join(dir, pattern[:start])
	part, rest, more := strings.Cut(pattern[start:], "/")
	names, err := l.namesMatching(dir, part)
	for i := 0; i < len(names) && err == nil; i++ {
		if found := storage.Join(dir, names[i]); more {
			matches, err = l.match(ctx, matches, found, rest)
		} else {
			matches = append(matches, found)
		}
	}
	return matches, cmp.Or(err, ctx.Err())
}

func (l *lister) namesMatching(dir, part string) ([]string, error) {
	pattern := strings.ReplaceAll(part, "[!", "[^")
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, sqlerr.InvalidPath.New("%s is not a valid glob", part)
	}
	entries, err := l.store.listTrees(cmp.Or(dir, "."), part[:strings.IndexAny(part, wildcards)])
	if err != nil && !storage.IsAbsent(err) {
		return nil, storage.ReadError(dir, err)
	}
	var names []string
	for _, entry := range entries {
		// A hidden name matches only a pattern that asks for it.
		if ok, _ := path.Match(pattern, entry.Name()); ok && (isListed(entry) || isHidden(part)) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// expandBraces returns the patterns that the {a,b} groups of one stand for.
func expandBraces(pattern string) ([]string, error) {
	var done []string
	for pending, steps := []string{pattern}, 0; len(pending) > 0; steps++ {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		marks := firstGroup(next)
		if marks == nil {
			done = append(done, next)
		}
		if len(done)+len(pending)+len(marks)-2 >= MaxAlternatives || steps > 2*MaxAlternatives {
			return nil, sqlerr.InvalidPath.New("the {a,b} groups of a path expand past the limit of %d", MaxAlternatives)
		}
		for i := len(marks) - 1; i > 0; i-- {
			pending = append(pending, next[:marks[0]]+next[marks[i-1]+1:marks[i]]+next[marks[len(marks)-1]+1:])
		}
	}
	return done, nil
}

// firstGroup returns the places of the braces and commas of the first closed group, or nil.
func firstGroup(pattern string) (marks []int) {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			depth--
			if depth == 0 {
				return append(marks, i)
			}
		}
	}
	return nil
}
