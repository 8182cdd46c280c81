// Bound classes, and who owns their objects.

#include <thread>

#include "check.hpp"

namespace {

struct Point {
    double x, y;
};

struct Counted {
    static inline int alive = 0;
    Counted() { alive++; }
    Counted(const Counted &) { alive++; }
    ~Counted() { alive--; }
    int count() const noexcept { return alive; }
};

struct Named {
    std::string name;
};

// Its bound base is not at its start.
struct Player : Counted, std::array<int, 3>, Named {
    Player(std::string its_name, int its_health) : array{}, Named{its_name}, health(its_health) {}
    Player &hurt(int by) {
        health -= by;
        return *this;
    }
    int health;
    const int lives = 3;
    Point place{};
    rvm::value listener;
};

struct Deck : std::vector<int> {};

void bind(rvm::context vm) {
    rvm::module_ game = vm.new_module("game");
    game.new_class<Point>("Point", "A place.")
        .init<double, double>()
        .property("x", &Point::x)
        .readonly("y", &Point::y)
        .def("__eq__", [](const Point &one, const Point &other) { return one.x == other.x && one.y == other.y; })
        .def("__rmul__", [](Point it, double by) { return Point{it.x * by, it.y * by}; })
        .def_static("origin", [] { return Point{}; });
    game.new_class<Named>("Named").property("name", &Named::name);
    game.new_class<Player, Named>("Player")
        .init<std::string, int>("name, health=100")
        .def("hurt(self, by=1)", &Player::hurt)
        .def("count", &Player::count)
        .def("listen", [](rvm::value self, rvm::value with) { self.as<Player &>().listener = self.hold(with); })
        .property("health", [](const Player &it) { return it.health; }, [](Player &it, uint8_t to) { it.health = to; })
        .property("lives", &Player::lives)
        .property("place", &Player::place);
    vm.eval("from game import *");
}

}  // namespace

template <> struct rvm::convert<Deck> : rvm::as_object<Deck> {};

CASE(classes_have_constructors_methods_and_properties) {
    bind(vm);
    vm.eval("ann = Player('Ann').hurt().hurt(by=9); ann.name += 'e'; ann.place.x = 2");
    CHECK(vm.eval("ann.name, ann.health, ann.lives, ann.count(), ann.place.x").repr() == "('Anne', 90, 3, 1, 2.0)");
    CHECK(vm.eval("Point, Point.__doc__, Point.origin().y").repr() == "(<class 'game.Point'>, 'A place.', 0.0)");
    CHECK_THROWS("AttributeError", vm.eval("ann.lives = 9"));
    CHECK_THROWS("AttributeError", vm.eval("ann.place.y = 9"));
    CHECK_THROWS("OverflowError", vm.eval("ann.health = 256"));
    CHECK_THROWS("TypeError: hurt() argument self: expected game.Player, not", vm.eval("Player.hurt(Point(1, 2))"));
    CHECK_THROWS("TypeError: hurt() argument 1: ", vm.eval("ann.hurt(by='much')"));
    CHECK_THROWS("TypeError", vm.eval("ann.__init__('Bob')"));
    CHECK_THROWS("TypeError: cannot create", vm.eval("Named()"));
    CHECK(Counted::alive == 1);
}

CASE(operators_decline_other_types) {
    bind(vm);
    CHECK(vm.eval("2 * Point(1, 2) == Point(2, 4), Point(1, 2) == None").repr() == "(True, False)");
    CHECK_THROWS("TypeError: unsupported operand", vm.eval("None * Point(1, 2)"));
}

CASE(scripts_derive_from_classes) {
    bind(vm);
    rvm::value boss = vm.eval("class Boss(Player):\n def __init__(self): super().__init__('Zed', 500)\nBoss()");
    CHECK(boss.as<Player &>().health == 500 && boss.as<const Named *>() == boss.as<Player *>());
    CHECK(vm.eval("None").as<Player *>() == nullptr);
}

CASE(values_are_copied_and_pointers_lent) {
    bind(vm);
    Point mine{1, 2};
    rvm::value move = vm.eval("def move(point): point.x += 1\nmove");
    move(mine);
    move(&std::as_const(mine));
    CHECK(mine.x == 1);
    move(&mine);
    move(std::ref(mine));
    rvm::value lent = vm.make(&mine);
    lent.revoke();
    CHECK_THROWS("ReferenceError", move(lent));
    CHECK(mine.x == 3);
}

CASE(a_listener_borrows_a_reference_for_the_call) {
    bind(vm);
    using listener = std::function<Point(Point &, const Point &)>;
    rvm::value move = vm.eval("def move(it, by):\n global kept, copy; kept, copy = it, by\n"
                              " it.x += 1 / by.x\n while by.y: pass\n return it\nmove");
    Point mine{1, 2};
    CHECK(move.as<listener>()(mine, {0.5, 0}).x == 3 && mine.x == 3 && vm.eval("copy.x").as<double>() == 0.5);
    CHECK_THROWS("ReferenceError", vm.eval("kept.x"));
    CHECK_THROWS("ZeroDivisionError", move.as<listener>()(mine, {0, 0}));
    CHECK_THROWS("ReferenceError", vm.eval("kept.x"));
    vm.def("fire", [&] { move.as<listener>()(mine, {1, 1}); });
    vm.set_limit(RVM_LIMIT_CALL_MILLISECONDS, 200);
    CHECK_THROWS("rvm.Stopped", vm.eval("fire()"));
    vm.set_limit(RVM_LIMIT_CALL_MILLISECONDS, 0);
    CHECK_THROWS("ReferenceError", vm.eval("kept.x"));
}

CASE(smart_pointers_own) {
    bind(vm);
    std::vector<std::unique_ptr<Player>> team;
    team.push_back(std::make_unique<Player>("Ann", 1));
    vm.set_global("team", std::move(team));
    vm.set_global("bob", std::make_shared<Player>("Bob", 2));
    CHECK(vm.eval("team[0].name + bob.name").str() == "AnnBob" && Counted::alive == 2);
    vm.eval("del team, bob");
    CHECK(Counted::alive == 0);
}

CASE(a_member_keeps_its_object_alive) {
    bind(vm);
    vm.eval("place = Player('Ann').place");
    CHECK(Counted::alive == 1);
    vm.eval("del place");
    CHECK(Counted::alive == 0);
}

CASE(a_cycle_through_a_held_value_is_collected) {
    bind(vm);
    vm.eval("ann = Player('Ann'); ann.listen([ann]); del ann");
    CHECK(Counted::alive == 1);
    vm.collect();
    CHECK(Counted::alive == 0);
}

CASE(a_class_must_be_bound_in_each_instance) {
    CHECK_THROWS(": the class has not been given", vm.make(Player("Ann", 1)));
    CHECK(Counted::alive == 0);
    auto bind_as = [](const char *name) {
        rvm::instance own;
        own.new_class<Deck>(name).def("__len__", &Deck::size);
        rvm::value deck = own.make(Deck{{1, 2}});
        CHECK(deck.type_name() == name && deck.size() == 2);
    };
    std::thread other(bind_as, "Stack");
    bind_as("Pile");
    other.join();
}
