/* A variant can be in one image twice, with different bindings. MB_PRIVATE names a global that its
 * own files share, apart from the other copy's. */
#ifndef MB_PRIVATE_H
#define MB_PRIVATE_H

#define MB_PRIVATE(name) MB_JOIN(name##__, MB_INSTANCE)
#define MB_JOIN(left, right) MB_JOIN_EXPANDED(left, right)
#define MB_JOIN_EXPANDED(left, right) left##right

#endif
