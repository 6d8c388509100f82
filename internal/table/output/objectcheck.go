package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// An objectTarget is the place of a result in an object store.
type objectTarget struct {
	store       storage.Store
	objects     storage.Objects
	options     Options
	dir, prefix string
}

// inspectObjects is inspect for an object store.
func inspectObjects(
	ctx context.Context, store storage.Store, objects storage.Objects, dir string, options Options,
) (objectTarget, error) {
	t := objectTarget{
		store:   store,
		objects: objects,
		options: options,
		dir:     strings.TrimSuffix(dir, "/"),
		prefix:  storage.AsPrefix(dir),
	}
	_, key := storage.CutRoot(t.dir)
	names := strings.Split(key, "/")[1:]
	if len(names) == 0 {
		return t, sqlerr.InvalidPath.New("%s is a whole bucket; write to a folder in it", dir)
	}
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || name == "." || name == ".." }) {
		return t, sqlerr.InvalidPath.New(
			"%s has a folder whose name is empty, . or .., which other tools could not read", dir)
	}
	if err := commit.Await(ctx, store, t.dir); err != nil {
		return t, writeError(t.dir, err)
	}
	if err := refuseLake(store, t.dir, dir); err != nil {
		return t, err
	}
	return t, t.refuseObject()
}

// checkObjects is Check for an object store.
func checkObjects(
	ctx context.Context, store storage.Store, objects storage.Objects, dir string, options Options,
) error {
	t, err := inspectObjects(ctx, store, objects, dir, options)
	if err != nil || options.Mode == Append {
		return err
	}
	found, err := t.list()
	if err != nil {
		return writeError(t.dir, withoutPath(err))
	}
	return t.check(found)
}

// refuseObject fails if the path is that of an object, which a folder of the same name would hide.
func (t objectTarget) refuseObject() error {
	info, err := t.store.Stat(t.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir():
		return nil
	case err != nil:
		return writeError(t.dir, withoutPath(err))
	case t.options.Mode == Create:
		return existsError(t.dir)
	}
	return keepError(t.dir, isFileReason)
}

func (t objectTarget) list() (contents, error) { return listObjects(t.objects, t.prefix) }

// check refuses a write to a folder with the contents.
func (t objectTarget) check(found contents) error {
	if found.isEmpty() {
		return nil
	}
	if t.options.Mode == Create {
		return existsError(t.dir)
	}
	prefix, err := t.objects.Canonical(t.prefix)
	if err != nil {
		return err
	}
	for _, input := range t.options.Inputs {
		if !storage.IsURL(input) {
			continue
		}
		canonical, err := t.objects.Canonical(input)
		if err != nil {
			return err
		}
		if strings.HasPrefix(canonical, prefix) {
			return keepError(t.dir, fmt.Sprintf(inputReason, input))
		}
	}
	return checkContents(t.dir, t.options.Mode, found)
}
