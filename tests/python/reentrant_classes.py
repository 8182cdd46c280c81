"""An object's class stays in memory while it is used, though a callback gives the object another."""

import ast
import gc
import weakref


class Disowner:
    """Takes an instance's class away the first time that it is called, and notes whether that freed the class."""

    def __init__(self):
        self.instance = self.was_freed = None

    def __call__(self):
        instance, self.instance = self.instance, None
        if instance is not None:
            kind = type(instance)
            members = {"__slots__": ()} if kind.__dictoffset__ == 0 else {}
            former = weakref.ref(kind)
            object.__setattr__(instance, "__class__", type(kind)("Other", kind.__bases__, members))
            del kind
            gc.collect()
            self.was_freed = former() is None


def disowned_on_lookup(wanted, base=object):
    """An instance that loses its class when an attribute is looked up in that."""

    class Meta(type):
        def __getattribute__(cls, name):
            if name != wanted:
                return type.__getattribute__(cls, name)
            found = getattr(base, name, "Found")
            del cls
            disown()
            return found

    disown = Disowner()
    disown.instance = instance = Meta("Before", (base,), {})()
    return instance, disown


def disowned_on_comparison(wanted):
    """An instance that loses its class when that has its dict searched for a name."""

    class Key(str):
        def __hash__(self):
            return hash(wanted)

        def __eq__(self, other):
            disown()
            return False

    disown = Disowner()
    disown.instance = instance = type("Before", (), {Key("key"): None, "__slots__": ()})()
    return instance, disown


def test_a_class_outlives_a_lookup_by_its_metaclass():
    for wanted, base, use in [
        ("__reduce__", object, lambda it: it.__reduce_ex__(2)),
        ("__qualname__", list, lambda it: it.append.__qualname__),
        ("_fields", ast.Pass, repr),
        ("_field_types", ast.Pass, lambda it: it.__init__()),
        ("_attributes", ast.Pass, lambda it: it.__init__(lineno=1)),
    ]:
        instance, disown = disowned_on_lookup(wanted, base)
        use(instance)
        assert disown.was_freed is False, wanted


def test_a_class_outlives_a_search_of_its_dict():
    instance, disown = disowned_on_comparison("__module__")
    assert repr(instance).startswith("<__main__.Before object") and disown.was_freed is False
    instance, disown = disowned_on_comparison("__module__")
    try:
        bytes.fromhex(instance)
    except TypeError as error:
        assert str(error).endswith("Before")
    assert disown.was_freed is False


def test_an_attribute_is_stored_though_the_search_for_its_name_changes_the_instance():
    class Key(str):
        def __hash__(self):
            return hash("name")

        def __eq__(self, other):
            if next(turns) == cue:
                change(instance)
            # The class changes, so that no search is spared by the one before.
            type(instance).touched = True
            return False

    for change in vars, lambda it: setattr(it, "__class__", type("Other", (), {})):
        for cue in range(4):
            turns = iter(range(-1000, 0))
            instance = type("Before", (), {Key("key"): None})()
            turns = iter(range(1000))
            instance.name = 1
            assert instance.name == vars(instance)["name"] == 1
            sibling = type(instance)()
            sibling.first, sibling.name = 2, 3
            assert vars(sibling) == {"first": 2, "name": 3}


def test_a_class_that_is_rebased_while_it_is_made_is_listed_once():
    first, second = type("First", (), {}), type("Second", (), {})

    class Meta(type):
        def mro(cls):
            if cls.__bases__ == (first,):
                cls.__bases__ = (second,)
            return super().mro()

    heir = Meta("Heir", (first,), {})
    assert first.__subclasses__() == [] and second.__subclasses__() == [heir]


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()

print("ok")
