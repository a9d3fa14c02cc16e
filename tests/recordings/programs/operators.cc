// C++'s operators, one of which places an object and allocates nothing.
#include <new>
#include <vector>

struct alignas(128) Wide { char bytes[256]; };

int main()
{
    std::vector<int> numbers(100); /* VECTOR */
    char *volatile bytes = new char[77];
    new (bytes) long(5);
    delete[] bytes;
    delete new Wide;
    return numbers[bytes == nullptr];
}
